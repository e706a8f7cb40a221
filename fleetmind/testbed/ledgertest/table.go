package ledgertest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
)

// The tests of one package share a moto, which starts when the first needs it.
var (
	server    *moto.Server
	proxy     *moto.Proxy
	tables    atomic.Int64
	startMoto = sync.OnceValue(func() (err error) {
		server, err = moto.Start(context.Background())
		if err != nil {
			return err
		}
		proxy = server.Proxy()
		return proxy.Setenv()
	})
)

// Main is the whole of a TestMain.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run runs the tests, and then ends moto. Until moto starts, AWS clients lead nowhere.
func Run(m *testing.M) int {
	if err := moto.Setenv("http://127.0.0.1:1"); err != nil {
		panic(err)
	}
	status := m.Run()
	if server != nil {
		server.Close()
	}
	return status
}

// Table is one test's table on moto.
type Table struct {
	Name string
	// Env points another process at it.
	Env []string
	t   testing.TB
}

// Item is an item in DynamoDB's JSON.
type Item = map[string]map[string]any

// NewTable names a table, and does not make it.
func NewTable(t testing.TB) *Table {
	Must(t, startMoto())
	return &Table{Name: fmt.Sprint("tasks-", tables.Add(1)), Env: proxy.Env(), t: t}
}

// Count returns the requests since the last call, by operation.
func (tb *Table) Count() map[string]int { return proxy.Count(tb.Name) }

// Inject has decide choose the fault for each request; nil ends that.
func (tb *Table) Inject(decide func(moto.Request) moto.Fault) { proxy.Inject(tb.Name, decide) }

// FailWrites gives the next writes a fault each.
func (tb *Table) FailWrites(faults ...moto.Fault) {
	var n atomic.Int64
	tb.Inject(func(r moto.Request) moto.Fault {
		if !r.Writes() {
			return moto.None
		}
		nth := int(n.Add(1))
		if nth > len(faults) {
			return moto.None
		}
		return faults[nth-1]
	})
}

// Call makes a request on the table as another program would, uncounted and with no fault.
func (tb *Table) Call(op string, in map[string]any, out any) {
	tb.t.Helper()
	in["TableName"] = tb.Name
	Must(tb.t, server.Call(op, in, out))
}

// Put stores an item as it is.
func (tb *Table) Put(item Item) { tb.Call("PutItem", map[string]any{"Item": item}, nil) }

// Item returns an item as it is stored.
func (tb *Table) Item(key string) Item {
	var out struct{ Item Item }
	tb.Call("GetItem", map[string]any{"Key": Item{"PK": {"S": key}}}, &out)
	return out.Item
}

// Set sets attributes of an item, and no others.
func (tb *Table) Set(key string, attributes Item) {
	var sets []string
	names := map[string]string{}
	values := Item{}
	for name, value := range attributes {
		n := strconv.Itoa(len(sets))
		names["#a"+n] = name
		values[":a"+n] = value
		sets = append(sets, "#a"+n+" = :a"+n)
	}
	tb.Call("UpdateItem", map[string]any{
		"Key": Item{"PK": {"S": key}}, "UpdateExpression": "SET " + strings.Join(sets, ", "),
		"ExpressionAttributeNames": names, "ExpressionAttributeValues": values,
	}, nil)
}
