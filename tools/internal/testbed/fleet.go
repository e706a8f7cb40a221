package testbed

import (
	"context"
	"errors"
)

// Fleet is the servers that a fleet of gateways shares: DynamoDB, as moto, and NATS.
type Fleet struct {
	*program
	// Env points an AWS client at DynamoDB, with made-up keys.
	Env             []string
	Region, NATSURL string
}

// StartFleet starts the servers. Close it afterwards.
func StartFleet(ctx context.Context) (*Fleet, error) {
	running, err := start(ctx, "fleet")
	if err != nil {
		return nil, err
	}
	fleet := &Fleet{program: running}
	if err := fleet.call("Fleet.Address", none, fleet); err != nil {
		return nil, errors.Join(err, fleet.Close())
	}
	return fleet, nil
}

// CutOffTable makes every request about a table fail.
func (f *Fleet) CutOffTable(table string) error { return f.call("Fleet.CutOffTable", table, nil) }

// RestoreTable undoes CutOffTable.
func (f *Fleet) RestoreTable(table string) error { return f.call("Fleet.RestoreTable", table, nil) }

// UpdateItem sends DynamoDB that request, as some other program would.
func (f *Fleet) UpdateItem(request map[string]any) error {
	return f.call("Fleet.UpdateItem", request, nil)
}

// StopNATS stops NATS, and drops its clients.
func (f *Fleet) StopNATS() error { return f.call("Fleet.StopNATS", none, nil) }

// ResumeNATS starts NATS again, at the same address.
func (f *Fleet) ResumeNATS() error { return f.call("Fleet.ResumeNATS", none, nil) }

// Publish sends a message over NATS, as some other program would.
func (f *Fleet) Publish(subject, data string) error {
	return f.call("Fleet.Publish", map[string]string{"Subject": subject, "Data": data}, nil)
}
