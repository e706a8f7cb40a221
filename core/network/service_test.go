package network_test

import (
	"fmt"
	"testing"

	"github.com/clawcrew/clawcrew/core/network"
)

func TestFlagsAddReplaceAndRemoveServices(t *testing.T) {
	var services []network.Service
	for _, entry := range []string{"1=a", " 2 = b --x=y ", "3=c", "1=d", "3=", "4="} {
		s, err := network.ParseService(entry)
		if err != nil {
			t.Fatal(err)
		}
		services = network.WithService(services, s)
	}
	if got := fmt.Sprint(services); got != "[{d 1} {b --x=y 2}]" {
		t.Errorf("got %s", got)
	}
	for _, entry := range []string{"", "redis-server", "6379", "0=a", "70000=a", "A=1 redis-server"} {
		if s, err := network.ParseService(entry); err == nil {
			t.Errorf("%q is read as %+v", entry, s)
		}
	}
}

func TestServiceMayNotShareItsPort(t *testing.T) {
	p := network.Policy{LocalPorts: []int{5432}}
	redis := network.Service{Run: "redis-server", Port: 6379}
	for _, services := range [][]network.Service{{redis, redis}, {{Run: "postgres", Port: 5432}}, {{Run: " ", Port: 1}}} {
		if p.CheckServices(services) == nil {
			t.Errorf("%v passes", services)
		}
	}
	if err := p.CheckServices([]network.Service{redis}); err != nil {
		t.Error(err)
	}
}
