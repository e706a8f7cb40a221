// Package config declares the plugin's config, checks it, and says what it means for the team and its projects.
package config

import (
	"errors"
	"fmt"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Config is plugins.entries.fleetmind-delegation.config.
type Config struct {
	TableName         string             `json:"tableName,omitempty" label:"DynamoDB table" min:"1" jsonschema:"The DynamoDB table. Without it the ledger is a SQLite file in the host's state folder."`
	AWSRegion         string             `json:"awsRegion,omitempty" label:"AWS region" min:"1" jsonschema:"The table's region, else AWS_REGION or AWS_DEFAULT_REGION. An error without tableName."`
	WorkerAgentIDs    map[string]string  `json:"workerAgentIds,omitempty" label:"Worker agents" jsonschema:"Binds each worker agent's id to the worker id that it may act as."`
	ReviewerAgentIDs  []string           `json:"reviewerAgentIds,omitempty" label:"Reviewer agents" jsonschema:"Agents that may sign off, merge and send work back."`
	PMAgentIDs        []string           `json:"pmAgentIds,omitempty" label:"PM agents" jsonschema:"Agents that may create, unblock, rework, reassign and abandon. Setting it adds the tools for those."`
	ReviewerSenderIDs []string           `json:"reviewerSenderIds,omitempty" label:"Approvers" jsonschema:"People who may change tasks with /fleetmind, each as channel:id."`
	HomeChat          string             `json:"homeChat,omitempty" pattern:"^[a-z][a-z0-9_-]*:\\S+$" jsonschema:"The chat, as channel:id, of the tasks that come from none, such as those of the command line and the board."`
	Worker            *WorkerService     `json:"delegationEvents,omitempty" label:"Worker service" jsonschema:"Turns on the worker service, which wakes agents for their tasks."`
	PM                *PMService         `json:"terminalEvents,omitempty" label:"PM service" jsonschema:"Turns on the PM service, which posts a receipt for each ship and block."`
	MaxTokensPerDay   int64              `json:"maxTokensPerDay,omitempty" min:"1" jsonschema:"Bounds the tokens of all that this gateway's services start, from its midnight to the next."`
	MaxCostPerDay     float64            `json:"maxCostPerDay,omitempty" min:"0.01" jsonschema:"The same in dollars."`
	Projects          map[string]Project `json:"projects,omitempty" jsonschema:"Each project's repository, checks and budget, by its name."`

	// models are those that the host lets our runs name.
	models []string
}

// PerDay returns the gateway's budget for each day.
func (c *Config) PerDay() budget.Budget {
	return budget.Budget{Tokens: c.MaxTokensPerDay, Cost: c.MaxCostPerDay}
}

// WorkerService is the delegationEvents block.
type WorkerService struct {
	AgentID     string     `json:"agentId,omitempty" label:"Agent" min:"1" jsonschema:"One agent to wake. workerAgentIds must bind it."`
	AgentIDs    []string   `json:"agentIds,omitempty" label:"Agents" min:"1" jsonschema:"Several agents to wake, in place of agentId or beside it."`
	Home        *HomeSlack `json:"workerHomeSlack,omitempty" label:"Slack channel of the workers" jsonschema:"Opens a thread in this channel for each task that was planned in Slack."`
	Concurrency int        `json:"concurrency,omitempty" min:"1" max:"64" default:"4" jsonschema:"How many runs each worker may have at once."`
	RunMinutes  float64    `json:"runTimeoutMinutes,omitempty" min:"0.01" max:"1440" jsonschema:"How long one run may take. Without it, the host's own limit holds."`
	IdleMinutes float64    `json:"idleMinutes,omitempty" min:"0" max:"10080" jsonschema:"Wakes a worker again that has an open task and has called no tool for this long. Off by default."`
	PostReplies bool       `json:"postReplies,omitempty" jsonschema:"Posts the worker's final reply in its thread. Off by default."`
	NATS
}

// HomeSlack is a worker's own Slack channel.
type HomeSlack struct {
	AccountID      string `json:"accountId,omitempty" label:"Slack account" min:"1" jsonschema:"The host's Slack account."`
	ConversationID string `json:"conversationId" label:"Channel ID" min:"1" jsonschema:"The channel's id."`
}

// PMService is the terminalEvents block.
type PMService struct {
	AgentID string `json:"pmAgentId,omitempty" label:"PM agent" min:"1" jsonschema:"The PM's agent. Only doctor reads it."`
	WakePM  bool   `json:"wakePm,omitempty" label:"Wake the PM" jsonschema:"Wakes the PM when a task of its plan blocks and when the plan ends, and posts its reply. Off by default."`
	NATS
}

// NATS is the part that both service blocks have.
type NATS struct {
	Servers   []string `json:"natsServers,omitempty" label:"NATS servers" secret:"true" jsonschema:"NATS URLs. Without them the service works from the ledger alone."`
	Prefix    string   `json:"subjectPrefix,omitempty" label:"NATS subject prefix" min:"1" default:"fleetmind" jsonschema:"The start of every subject."`
	CredsFile string   `json:"natsCredsFile,omitempty" label:"NATS credentials file" min:"1" jsonschema:"A NATS credentials file."`
	Token     string   `json:"natsToken,omitempty" label:"NATS token" secret:"true" min:"1" jsonschema:"A NATS token."`
	TLS       *TLS     `json:"natsTls,omitempty" label:"NATS TLS" jsonschema:"Insists on TLS, as a tls:// URL does."`
}

// TLS names PEM files.
type TLS struct {
	CAFile   string `json:"caFile,omitempty" label:"CA file" min:"1" jsonschema:"Trusts this authority in place of the system's."`
	CertFile string `json:"certFile,omitempty" label:"Certificate file" min:"1" jsonschema:"A client certificate."`
	KeyFile  string `json:"keyFile,omitempty" min:"1" jsonschema:"Its key."`
}

// Read decodes the plugin's config. Check it before use.
func Read(setup *bridge.Setup) (*Config, error) {
	c, err := bridge.DecodeConfig[Config](setup)
	if setup.HostConfig != nil {
		c.models = setup.HostConfig.Plugins.Entries["fleetmind-delegation"].Subagent.Models()
	}
	return &c, err
}

// Check finds what the schema cannot.
func (c *Config) Check() error {
	if c.AWSRegion != "" && c.TableName == "" {
		return errors.New(
			"awsRegion is set without tableName; name the table, or remove awsRegion to use the SQLite ledger",
		)
	}
	if c.Worker != nil && c.Worker.AgentID == "" && len(c.Worker.AgentIDs) == 0 {
		return errors.New("delegationEvents names no agent to wake; set its agentIds")
	}
	for name, project := range c.Projects {
		if err := project.Check(); err != nil {
			return fmt.Errorf("projects.%s: %w", name, err)
		}
	}
	return c.checkForges()
}
