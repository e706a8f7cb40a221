package bench

import "math"

// target is a figure that we hold ourselves to.
type target struct {
	what string
	// figure is its key in the results, with %d for the size.
	figure string
	// size is how many of something the benchmark has, and of names that thing.
	size  int
	of    string
	limit float64
	unit  string
	// growth is how many times its first value the figure may be at ten times
	// the size. With none, the limit holds there too.
	growth float64
}

// noLimit is the limit of a figure that is only reported.
const noLimit = math.MaxFloat64

var targets = []target{
	{
		what:   "A hook's round trip",
		figure: "headcrab ReminderHook/messages=%d median-ms",
		size:   100, of: "messages", limit: 0.3, unit: "ms",
	},
	{
		what:   "Headcrab: start to first answer",
		figure: "headcrab StartToFirstAnswer/selectors=%d median-ms",
		size:   10, of: "selectors", limit: 50, unit: "ms",
	},
	{
		what:   "Headcrab: idle memory",
		figure: "headcrab IdleMemory/turns=%d MB",
		size:   100, of: "turns", limit: 15, unit: "MB",
	},
	{
		what:   "Headcrab: wrapping a task",
		figure: "headcrab WrapHook/kB=%d median-ms",
		size:   1000, of: "kB", limit: 50, unit: "ms", growth: 12,
	},

	{
		what:   "spawn-agent: start to first answer",
		figure: "spawnagent StartToFirstAnswer/bindings=%d median-ms",
		size:   1000, of: "bindings", limit: 50, unit: "ms",
	},
	{
		what:   "spawn-agent: idle memory",
		figure: "spawnagent IdleMemory/presets=%d MB",
		size:   10, of: "presets", limit: 15, unit: "MB",
	},
	{
		what:   "spawn-agent: permitting a tool call",
		figure: "spawnagent ToolCallCheck/permitted/bindings=%d median-ms",
		size:   1000, of: "bindings", limit: 0.3, unit: "ms",
	},
	{
		what:   "spawn-agent: refusing a tool call",
		figure: "spawnagent ToolCallCheck/refused/bindings=%d median-ms",
		size:   1000, of: "bindings", limit: 0.3, unit: "ms",
	},
	{
		what:   "spawn-agent: reading presets, cold",
		figure: "presetfs Catalog/cold/presets=%d ms",
		size:   1000, of: "presets", limit: 200, unit: "ms", growth: 12,
	},
	{
		what:   "spawn-agent: reading presets, unchanged",
		figure: "presetfs Catalog/unchanged/presets=%d ms",
		size:   1000, of: "presets", limit: 20, unit: "ms", growth: 12,
	},
	{
		what:   "`workspace_search`: plain text",
		figure: "spawnagent Search/text/files=%d x-ripgrep",
		size:   10_000, of: "files", limit: 5, unit: "times ripgrep",
	},
	{
		what:   "`workspace_search`: words, in any case",
		figure: "spawnagent Search/regexp/files=%d x-ripgrep",
		size:   10_000, of: "files", limit: 5, unit: "times ripgrep",
	},
	{
		what:   "`workspace_search`: only character classes",
		figure: "spawnagent Search/classes/files=%d x-ripgrep",
		size:   10_000, of: "files", limit: 5, unit: "times ripgrep",
	},
	{
		what:   "`workspace_search`: memory",
		figure: "spawnagent Search/text/files=%d MB",
		size:   10_000, of: "files", limit: 25, unit: "MB", growth: 1.25,
	},

	{
		what:   "FleetMind: start to first answer",
		figure: "fleetmind StartToFirstAnswer/tasks=%d median-ms",
		size:   1000, of: "tasks", limit: 50, unit: "ms",
	},
	{
		what:   "FleetMind: idle memory",
		figure: "fleetmind IdleMemory/tasks=%d MB",
		size:   1000, of: "tasks", limit: 40, unit: "MB",
	},
	{
		what:   "FleetMind: peak memory of `task import`",
		figure: "fleetmind CommandMemory/tasks=%d/import MB",
		size:   10_000, of: "tasks", limit: 60, unit: "MB", growth: 2,
	},
	{
		what:   "FleetMind: peak memory of `task export`",
		figure: "fleetmind CommandMemory/tasks=%d/export MB",
		size:   10_000, of: "tasks", limit: 60, unit: "MB", growth: 2,
	},
	{
		what:   "FleetMind: peak memory of `doctor`",
		figure: "fleetmind CommandMemory/tasks=%d/doctor MB",
		size:   10_000, of: "tasks", limit: 60, unit: "MB", growth: 2,
	},
	{
		what:   "FleetMind: peak memory of `task list --all --limit 0`",
		figure: "fleetmind CommandMemory/tasks=%d/list MB",
		size:   10_000, of: "tasks", limit: 60, unit: "MB", growth: 2,
	},
	{
		what:   "From a move to the end of its run",
		figure: "fleetmind MoveToEndOfRun/runs=%d s/stop",
		size:   1, of: "run", limit: 2, unit: "s",
	},
	{
		what:   "An idle engine",
		figure: "engine IdleCost/workers=%d x-one-worker",
		size:   50, of: "workers", limit: 1.2, unit: "times one worker",
	},
	{
		what:   "Counting a model call, in the gateway",
		figure: "fleetmind CountingTokens/runs=%d ms/call",
		size:   1, of: "run", limit: 0.3, unit: "ms",
	},
	{
		what:   "Counting a model call, in our process",
		figure: "engine CountingTokens/runs=%d ms/call",
		size:   1, of: "run", limit: 0.3, unit: "ms",
	},
	{
		what:   "A task's folder",
		figure: "engine Repository/files=%d x-worktree-add",
		size:   1000, of: "files", limit: 1.5, unit: "times `git worktree add`",
	},
	{
		what:   "From ship to landed",
		figure: "engine Repository/files=%d s/landing",
		size:   1000, of: "files", limit: 2, unit: "s",
	},
	{
		what:   "Runs of the checks, when the branch has not moved",
		figure: "engine Repository/files=%d checks/landing",
		size:   1000, of: "files", limit: 1, unit: "run",
	},
	{
		what:   "bubblewrap: added to a command",
		figure: "sandbox Cost/bubblewrap/paths=%d ms/command",
		size:   1, of: "open path", limit: 30, unit: "ms",
	},
	{
		what:   "bubblewrap: added to a warm `go test`",
		figure: "sandbox Cost/bubblewrap/paths=%d %%/go-test",
		size:   1, of: "open path", limit: 10, unit: "%",
	},
	{
		what:   "Landlock: added to a command",
		figure: "sandbox Cost/Landlock/paths=%d ms/command",
		size:   1, of: "open path", limit: 30, unit: "ms",
	},
	{
		what:   "Landlock: added to a warm `go test`",
		figure: "sandbox Cost/Landlock/paths=%d %%/go-test",
		size:   1, of: "open path", limit: 10, unit: "%",
	},
	{
		what:   "The board: first page",
		figure: "board Board/tasks=%d/first median-ms",
		size:   10_000, of: "tasks", limit: 100, unit: "ms",
	},
	{
		what:   "The board: a search that few tasks match",
		figure: "board Board/tasks=%d/search-few median-ms",
		size:   10_000, of: "tasks", limit: 300, unit: "ms",
	},
	{
		what:   "The board: a search that every task matches",
		figure: "board Board/tasks=%d/search-all median-ms",
		size:   10_000, of: "tasks", limit: 300, unit: "ms",
	},
	{
		what:   "The board: a plan of 100 tasks",
		figure: "board Board/tasks=%d/plan median-ms",
		size:   10_000, of: "tasks", limit: 100, unit: "ms",
	},
	{
		what:   "The board: a change of 300 files, the first time",
		figure: "board Board/tasks=%d/diff median-ms",
		size:   10_000, of: "tasks", limit: 100, unit: "ms",
	},
	{
		what:   "The board: the same, at a refresh",
		figure: "board Board/tasks=%d/diff-again median-ms",
		size:   10_000, of: "tasks", limit: 100, unit: "ms",
	},
	{
		what:   "The board: peak memory",
		figure: "board Board/tasks=%d/diff MB",
		size:   10_000, of: "tasks", limit: 60, unit: "MB", growth: 1.5,
	},
	{
		what:   "SQLite: a transition",
		figure: "sqlite Transition/tasks=%d x-bare-commit",
		size:   10_000, of: "tasks", limit: noLimit, unit: "bare commits",
	},
	{
		what:   "SQLite: `list_active`",
		figure: "sqlite Read/tasks=%d/list_active ms/op",
		size:   100_000, of: "tasks", limit: 5, unit: "ms", growth: 2,
	},
	{
		what:   "SQLite: `list_active` of 100",
		figure: "sqlite Read/tasks=%d/list_active_100 ms/op",
		size:   100_000, of: "tasks", limit: 5, unit: "ms", growth: 2,
	},
	{
		what:   "SQLite: `list_active`, filtered",
		figure: "sqlite Read/tasks=%d/list_active_filtered ms/op",
		size:   100_000, of: "tasks", limit: 5, unit: "ms", growth: 2,
	},
	{
		what:   "SQLite: a sweep by both services",
		figure: "sqlite Read/tasks=%d/sweep ms/op",
		size:   100_000, of: "tasks", limit: 5, unit: "ms", growth: 2,
	},
	{
		what:   "SQLite: a receipt whose event is lost",
		figure: "engine ReceiptWithEventLost/sqlite/stuck=%d/due=false s/receipt",
		size:   1000, of: "stuck receipts", limit: 6, unit: "s",
	},
	{
		what:   "DynamoDB: get",
		figure: "dynamo Requests/get/tasks=%d requests/op",
		size:   20, of: "tasks", limit: 1, unit: "request",
	},
	{
		what:   "DynamoDB: a transition",
		figure: "dynamo Requests/transition/tasks=%d requests/op",
		size:   20, of: "tasks", limit: 2, unit: "requests",
	},
	{
		what:   "DynamoDB: list",
		figure: "dynamo Requests/list/tasks=%d requests/op",
		size:   20, of: "tasks", limit: 5, unit: "requests",
	},
	{
		what:   "DynamoDB: ship to recorded receipt",
		figure: "engine ShipToReceipt/tasks=%d requests/op",
		size:   20, of: "tasks", limit: 5, unit: "requests",
	},
	{
		what:   "DynamoDB: a receipt whose event is lost",
		figure: "engine ReceiptWithEventLost/dynamo/stuck=%d/due=false s/receipt",
		size:   100, of: "stuck receipts", limit: 6, unit: "s",
	},
	{
		what:   "DynamoDB: the same, with every retry due",
		figure: "engine ReceiptWithEventLost/dynamo/stuck=%d/due=true s/receipt",
		size:   100, of: "stuck receipts", limit: 6, unit: "s",
	},
	{
		what:   "DynamoDB: the next wake behind runs of 10 s",
		figure: "engine WakeBehindSlowRuns/slow=%d s/wake",
		size:   1, of: "run", limit: 0.2, unit: "s",
	},
}

// single is a target that has one size.
type single struct {
	what, figure string
	limit        float64
}

var proofTargets = []single{
	{
		what:   "30 tasks land with checks of 5 s, four at a time: over the ideal time",
		figure: "engine Queue/red=0 x-ideal",
		limit:  1.3,
	},
	{what: "The same, when three of them are red", figure: "engine Queue/red=3 x-ideal", limit: 2},
	{
		what:   "20 tasks that all append to one file: turns for each",
		figure: "engine Queue/colliding=20 turns/task",
		limit:  2.5,
	},
	{what: "Comparing two runs of 50,000 tests: memory, in MB", figure: "judge LargeSuite MB", limit: 100},
	{what: "`verify --mutants 0`: added to its commands, in s", figure: "verify Verify s/added", limit: 1},
	{what: "A download through a cell's proxy: times a direct one", figure: "proxy Download x-direct", limit: 1.2},
	{what: "A check prints 500 MB of log lines: times a shell", figure: "judge LoudCheck/log x-shell", limit: 2},
	{what: "The same, in colour", figure: "judge LoudCheck/coloured x-shell", limit: 2},
	{what: "The same, in lines of one letter", figure: "judge LoudCheck/short x-shell", limit: 2},
}

var nightTargets = []single{
	{what: "The plan's time, over its ideal schedule", figure: "night Night/calm x-ideal", limit: 1.2},
	{what: "From a landing to the next task's wake, median, in s", figure: "night Night/calm s/wake", limit: 0.5},
	{what: "The same, at the slowest", figure: "night Night/calm s/slowest-wake", limit: 0.5},
	{what: "Model calls that do no work, in %", figure: "night Night/calm %idle-calls", limit: 5},
	{what: "A worker's first prompt with its tools, in tokens", figure: "night Night/calm tokens/prompt", limit: 5625},
	{what: "Violations, with no kills", figure: "night Night/calm violations", limit: 0},
	{what: "Violations, with kills", figure: "night Night/kills violations", limit: 0},
}
