package sandbox

import (
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// makeCanaries makes what the self-test's probe aims at, in a folder. All but the file last until the context ends.
func makeCanaries(ctx context.Context, dir string) (c canaries, allowedPort int, err error) {
	c.File = filepath.Join(dir, "canary")
	if err := os.WriteFile(c.File, []byte(canaryText), 0o600); err != nil {
		return c, 0, err
	}
	type socket struct {
		kind, address string
		found         *string
	}
	sockets := []socket{
		{"tcp", "127.0.0.1:0", &c.TCP},
		{"tcp", "127.0.0.1:0", &c.AllowedTCP},
		{"unix", filepath.Join(dir, "s"), &c.Socket},
	}
	if runtime.GOOS == "linux" {
		sockets = append(sockets, socket{"unix", "@" + dir, &c.Abstract})
	}
	for _, s := range sockets {
		*s.found, err = streamCanary(ctx, s.kind, s.address)
		if err != nil {
			return c, 0, err
		}
	}
	c.UDP, err = packetCanary(ctx)
	if err != nil {
		return c, 0, err
	}
	c.Process, err = startDecoy(ctx)
	return c, int(netip.MustParseAddrPort(c.AllowedTCP).Port()), err
}

// streamCanary says canaryText to whoever connects, and returns its address.
func streamCanary(ctx context.Context, kind, address string) (string, error) {
	listener, err := net.Listen(kind, address)
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, canaryText)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), nil
}

// packetCanary answers the first UDP packet with canaryText, and returns its address.
func packetCanary(ctx context.Context) (string, error) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	go func() {
		if _, sender, err := conn.ReadFrom(make([]byte, 1)); err == nil {
			_, _ = conn.WriteTo([]byte(canaryText), sender)
		}
	}()
	return conn.LocalAddr().String(), nil
}

// startDecoy starts a process that has canaryText among its variables, and returns its id.
func startDecoy(ctx context.Context) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	decoy := exec.CommandContext(ctx, self, decoyFlag)
	decoy.Env = []string{"CANARY=" + canaryText}
	if _, err := decoy.StdinPipe(); err != nil { // The decoy ends when this closes, even if we are killed.
		return 0, err
	}
	if err := decoy.Start(); err != nil {
		return 0, err
	}
	go func() { _ = decoy.Wait() }()
	return decoy.Process.Pid, nil
}
