package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/dynamo"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type tableCommands struct {
	Create tableCreate `cmd:"" help:"Make the table, its two indexes and its TTL."`
}

type tableCreate struct{}

func (tableCreate) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	cfg, err := cli.config(setup)
	if err != nil {
		return err
	}
	if cfg.TableName == "" {
		return errors.New("no table is named; give --table, or set tableName in the plugin's config")
	}
	created, err := dynamo.New(cfg.TableName, cfg.AWSRegion).CreateTable(ctx)
	if err != nil {
		return err
	}
	outcome := "was there already"
	if created {
		outcome = "is made"
	}
	_, err = fmt.Fprintf(console.Out, "Table %s %s, and is ready.\n", cfg.TableName, outcome)
	return err
}
