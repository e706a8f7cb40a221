module github.com/clawcrew/clawcrew/fleetmind

go 1.26.0

require (
	github.com/clawcrew/clawcrew/core v0.0.0
	github.com/clawcrew/clawcrew/tools/bridge v0.0.0
)

replace (
	github.com/clawcrew/clawcrew/core => ../core
	github.com/clawcrew/clawcrew/tools/bridge => ../tools/bridge
)
