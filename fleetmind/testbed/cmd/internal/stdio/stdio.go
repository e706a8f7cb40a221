// Package stdio lets another module use the test bed without importing it: a program
// serves JSON-RPC on its standard streams, and tools/internal/testbed is the client.
package stdio

import (
	"fmt"
	"io"
	"net/rpc"
	"net/rpc/jsonrpc"
	"os"
)

// None stands where a method takes or returns nothing.
type None = struct{}

// Serve answers calls of a service's methods until standard input ends, which it also does when the caller dies.
func Serve(service any) error {
	server := rpc.NewServer()
	if err := server.Register(service); err != nil {
		return fmt.Errorf("register the service: %w", err)
	}
	streams := struct {
		io.Reader
		io.WriteCloser
	}{Reader: os.Stdin, WriteCloser: os.Stdout}
	server.ServeCodec(jsonrpc.NewServerCodec(streams))
	return nil
}
