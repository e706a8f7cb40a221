package bench

import "math"

// target is a figure that we hold ourselves to.
type target struct {
	what string
	// figure is its key in the results, with %d for the size.
	figure string
	size   int
	of     string
	limit  float64
	unit   string
	// growth is how many times its first value the figure may be at ten times
	// the size. With none, the limit holds there too.
	growth float64
}

// noLimit is the limit of a figure that is only reported.
const noLimit = math.MaxFloat64

var targets = []target{
	{"A hook's round trip", "headcrab ReminderHook/messages=%d median-ms", 100, "messages", 0.3, "ms", 0},
	{
		"Headcrab: start to first answer",
		"headcrab StartToFirstAnswer/selectors=%d median-ms",
		10,
		"selectors",
		50,
		"ms",
		0,
	},
	{"Headcrab: idle memory", "headcrab IdleMemory/turns=%d MB", 100, "turns", 15, "MB", 0},
	{"Headcrab: wrapping a task", "headcrab WrapHook/kB=%d median-ms", 1000, "kB", 50, "ms", 12},

	{
		"spawn-agent: start to first answer",
		"spawnagent StartToFirstAnswer/bindings=%d median-ms",
		1000,
		"bindings",
		50,
		"ms",
		0,
	},
	{"spawn-agent: idle memory", "spawnagent IdleMemory/presets=%d MB", 10, "presets", 15, "MB", 0},
	{
		"spawn-agent: permitting a tool call",
		"spawnagent ToolCallCheck/permitted/bindings=%d median-ms",
		1000,
		"bindings",
		0.3,
		"ms",
		0,
	},
	{
		"spawn-agent: refusing a tool call",
		"spawnagent ToolCallCheck/refused/bindings=%d median-ms",
		1000,
		"bindings",
		0.3,
		"ms",
		0,
	},
	{"spawn-agent: reading presets, cold", "presetfs Catalog/cold/presets=%d ms", 1000, "presets", 200, "ms", 12},
	{
		"spawn-agent: reading presets, unchanged",
		"presetfs Catalog/unchanged/presets=%d ms",
		1000,
		"presets",
		20,
		"ms",
		12,
	},
	{
		"`workspace_search`: plain text",
		"spawnagent Search/text/files=%d x-ripgrep",
		10_000,
		"files",
		5,
		"times ripgrep",
		0,
	},
	{
		"`workspace_search`: words, in any case",
		"spawnagent Search/regexp/files=%d x-ripgrep",
		10_000,
		"files",
		5,
		"times ripgrep",
		0,
	},
	{
		"`workspace_search`: only character classes",
		"spawnagent Search/classes/files=%d x-ripgrep",
		10_000,
		"files",
		5,
		"times ripgrep",
		0,
	},
	{"`workspace_search`: memory", "spawnagent Search/text/files=%d MB", 10_000, "files", 25, "MB", 1.25},

	{"FleetMind: start to first answer", "fleetmind StartToFirstAnswer/tasks=%d median-ms", 1000, "tasks", 50, "ms", 0},
	{"FleetMind: idle memory", "fleetmind IdleMemory/tasks=%d MB", 1000, "tasks", 40, "MB", 0},
	{
		"FleetMind: peak memory of `task import`",
		"fleetmind CommandMemory/tasks=%d/import MB",
		10_000,
		"tasks",
		60,
		"MB",
		2,
	},
	{
		"FleetMind: peak memory of `task export`",
		"fleetmind CommandMemory/tasks=%d/export MB",
		10_000,
		"tasks",
		60,
		"MB",
		2,
	},
	{"FleetMind: peak memory of `doctor`", "fleetmind CommandMemory/tasks=%d/doctor MB", 10_000, "tasks", 60, "MB", 2},
	{
		"FleetMind: peak memory of `task list --all --limit 0`",
		"fleetmind CommandMemory/tasks=%d/list MB",
		10_000,
		"tasks",
		60,
		"MB",
		2,
	},
	{"From a move to the end of its run", "fleetmind MoveToEndOfRun/runs=%d s/stop", 1, "run", 2, "s", 0},
	{"An idle engine", "engine IdleCost/workers=%d x-one-worker", 50, "workers", 1.2, "times one worker", 0},
	{"Counting a model call, in the gateway", "fleetmind CountingTokens/runs=%d ms/call", 1, "run", 0.3, "ms", 0},
	{"Counting a model call, in our process", "engine CountingTokens/runs=%d ms/call", 1, "run", 0.3, "ms", 0},
	{"A task's folder", "engine Repository/files=%d x-worktree-add", 1000, "files", 1.5, "times `git worktree add`", 0},
	{"From ship to landed", "engine Repository/files=%d s/landing", 1000, "files", 2, "s", 0},
	{
		"Runs of the checks, when the branch has not moved",
		"engine Repository/files=%d checks/landing",
		1000,
		"files",
		1,
		"run",
		0,
	},
	{"bubblewrap: added to a command", "confine Cost/bubblewrap/paths=%d ms/command", 1, "open path", 20, "ms", 0},
	{
		"bubblewrap: added to a warm `go test`",
		"confine Cost/bubblewrap/paths=%d %%/go-test",
		1,
		"open path",
		10,
		"%",
		0,
	},
	{"Landlock: added to a command", "confine Cost/Landlock/paths=%d ms/command", 1, "open path", 20, "ms", 0},
	{"Landlock: added to a warm `go test`", "confine Cost/Landlock/paths=%d %%/go-test", 1, "open path", 10, "%", 0},
	{"The board: first page", "board Board/tasks=%d/first median-ms", 10_000, "tasks", 100, "ms", 0},
	{
		"The board: a search that few tasks match",
		"board Board/tasks=%d/search-few median-ms",
		10_000,
		"tasks",
		300,
		"ms",
		0,
	},
	{
		"The board: a search that every task matches",
		"board Board/tasks=%d/search-all median-ms",
		10_000,
		"tasks",
		300,
		"ms",
		0,
	},
	{"The board: a plan of 100 tasks", "board Board/tasks=%d/plan median-ms", 10_000, "tasks", 100, "ms", 0},
	{
		"The board: a change of 300 files, the first time",
		"board Board/tasks=%d/diff median-ms",
		10_000,
		"tasks",
		100,
		"ms",
		0,
	},
	{"The board: the same, at a refresh", "board Board/tasks=%d/diff-again median-ms", 10_000, "tasks", 100, "ms", 0},
	{"The board: peak memory", "board Board/tasks=%d/diff MB", 10_000, "tasks", 60, "MB", 1.5},
	{"SQLite: a transition", "sqlite Transition/tasks=%d x-bare-commit", 10_000, "tasks", noLimit, "bare commits", 0},
	{"SQLite: `list_active`", "sqlite Read/tasks=%d/list_active ms/op", 100_000, "tasks", 5, "ms", 2},
	{"SQLite: `list_active` of 100", "sqlite Read/tasks=%d/list_active_100 ms/op", 100_000, "tasks", 5, "ms", 2},
	{
		"SQLite: `list_active`, filtered",
		"sqlite Read/tasks=%d/list_active_filtered ms/op",
		100_000,
		"tasks",
		5,
		"ms",
		2,
	},
	{"SQLite: a sweep by both services", "sqlite Read/tasks=%d/sweep ms/op", 100_000, "tasks", 5, "ms", 2},
	{
		"SQLite: a receipt whose event is lost",
		"engine ReceiptWithEventLost/sqlite/stuck=%d/due=false s/receipt",
		1000,
		"stuck receipts",
		6,
		"s",
		0,
	},
	{"DynamoDB: get", "dynamo Requests/get/tasks=%d requests/op", 20, "tasks", 1, "request", 0},
	{"DynamoDB: a transition", "dynamo Requests/transition/tasks=%d requests/op", 20, "tasks", 2, "requests", 0},
	{"DynamoDB: list", "dynamo Requests/list/tasks=%d requests/op", 20, "tasks", 5, "requests", 0},
	{"DynamoDB: ship to recorded receipt", "engine ShipToReceipt/tasks=%d requests/op", 20, "tasks", 5, "requests", 0},
	{
		"DynamoDB: a receipt whose event is lost",
		"engine ReceiptWithEventLost/dynamo/stuck=%d/due=false s/receipt",
		100,
		"stuck receipts",
		6,
		"s",
		0,
	},
	{
		"DynamoDB: the same, with every retry due",
		"engine ReceiptWithEventLost/dynamo/stuck=%d/due=true s/receipt",
		100,
		"stuck receipts",
		6,
		"s",
		0,
	},
	{"DynamoDB: the next wake behind runs of 10 s", "engine WakeBehindSlowRuns/slow=%d s/wake", 1, "run", 0.2, "s", 0},
}

// single is a target that has one size.
type single struct {
	what, figure string
	limit        float64
}

var proofTargets = []single{
	{"30 tasks land with checks of 5 s, four at a time: over the ideal time", "engine Queue/red=0 x-ideal", 1.3},
	{"The same, when three of them are red", "engine Queue/red=3 x-ideal", 2},
	{"20 tasks that all append to one file: turns for each", "engine Queue/colliding=20 turns/task", 2.5},
	{"Comparing two runs of 50,000 tests: memory, in MB", "checks LargeSuite MB", 100},
}

var nightTargets = []single{
	{"The plan's time, over its ideal schedule", "night Night/calm x-ideal", 1.2},
	{"From a landing to the next task's wake, median, in s", "night Night/calm s/wake", 0.5},
	{"The same, at the slowest", "night Night/calm s/slowest-wake", 0.5},
	{"Model calls that do no work, in %", "night Night/calm %idle-calls", 5},
	{"A worker's first prompt with its tools, in tokens", "night Night/calm tokens/prompt", 5625},
	{"Violations, with no kills", "night Night/calm violations", 0},
	{"Violations, with kills", "night Night/kills violations", 0},
}
