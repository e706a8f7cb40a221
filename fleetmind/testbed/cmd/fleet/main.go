// Command fleet runs the servers that a fleet of gateways shares, DynamoDB (as moto) and NATS, for the gateway's tests.
package main

import (
	"context"
	"log"

	"github.com/clawcrew/clawcrew/fleetmind/testbed/cmd/internal/stdio"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	dynamo, err := moto.Start(context.Background())
	if err != nil {
		return err
	}
	defer dynamo.Close()
	proxy := dynamo.Proxy()
	defer proxy.Close()
	nats, err := natsd.Start()
	if err != nil {
		return err
	}
	defer nats.Stop()
	return stdio.Serve(&Fleet{dynamo: dynamo, proxy: proxy, nats: nats})
}

// Fleet is the service.
type Fleet struct {
	dynamo *moto.Server
	proxy  *moto.Proxy
	nats   *natsd.Server
}

// Address says how a gateway reaches the servers.
type Address struct {
	// Env points an AWS client at DynamoDB, with made-up keys.
	Env             []string
	Region, NATSURL string
}

// Address returns where the servers are.
func (f *Fleet) Address(_ stdio.None, address *Address) error {
	*address = Address{Env: f.proxy.Env(), Region: moto.Region, NATSURL: f.nats.URL}
	return nil
}

// CutOffTable makes every request about a table fail.
func (f *Fleet) CutOffTable(table string, _ *stdio.None) error {
	f.proxy.Inject(table, func(moto.Request) moto.Fault { return moto.Down })
	return nil
}

// RestoreTable undoes CutOffTable.
func (f *Fleet) RestoreTable(table string, _ *stdio.None) error {
	f.proxy.Inject(table, nil)
	return nil
}

// UpdateItem sends DynamoDB that request, as some other program would.
func (f *Fleet) UpdateItem(request map[string]any, _ *stdio.None) error {
	return f.dynamo.Call("UpdateItem", request, nil)
}

// StopNATS stops NATS, and drops its clients.
func (f *Fleet) StopNATS(_ stdio.None, _ *stdio.None) error {
	f.nats.Stop()
	return nil
}

// ResumeNATS starts NATS again, at the same address.
func (f *Fleet) ResumeNATS(_ stdio.None, _ *stdio.None) error { return f.nats.Resume() }

// Publish sends a message, as some other program would.
func (f *Fleet) Publish(message natsd.Message, _ *stdio.None) error {
	return f.nats.Publish(message.Subject, message.Data)
}
