package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/clawcrew/clawcrew/core/network"
)

// A cell's network is a namespace with nothing in it but loopback. A short-lived copy of this program listens there,
// and hands its sockets to the keeper. So the keeper accepts connections inside the cell, and makes its own outside.

// namespaceKinds returns the kinds of namespace that make a cell's network. Only root needs no user namespace for it.
func namespaceKinds() []string {
	if os.Geteuid() == 0 {
		return []string{"net"}
	}
	return []string{"user", "net"}
}

// handedOver is the text that goes with the files.
const handedOver = "."

// makeNamespaces makes a network that has a listener for the proxy, and one for each forward.
func makeNamespaces(forwards []network.Target) (ownNetwork, error) {
	var addresses []string
	for _, forward := range forwards {
		addresses = append(addresses, fmt.Sprint(":", forward.Port))
	}
	addresses = append(addresses, "127.0.0.1:0") // It comes last, so that it takes no port that a forward needs.
	files, err := listenInNewNamespaces(addresses)
	if err != nil {
		return ownNetwork{}, err
	}
	kinds := len(namespaceKinds())
	var listeners []net.Listener
	for _, file := range files[kinds:] {
		listener, err := net.FileListener(file)
		if err != nil {
			return ownNetwork{}, err
		}
		listeners = append(listeners, listener)
	}
	last := len(listeners) - 1
	return ownNetwork{namespaces: files[:kinds], forwards: listeners[:last], proxy: listeners[last]}, nil
}

// listenInNewNamespaces returns the namespaces, and then a listening socket for each address.
func listenInNewNamespaces(addresses []string) ([]*os.File, error) {
	bwrap, err := systemProgram("bwrap")
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "ours")
	defer ours.Close()
	theirs := os.NewFile(uintptr(pair[1]), "theirs")
	defer theirs.Close()

	args := []string{"--dev-bind", "/", "/", "--cap-add", "CAP_NET_BIND_SERVICE"}
	for _, kind := range namespaceKinds() {
		args = append(args, "--unshare-"+kind)
	}
	args = append(args, "--", self, listenFlag)
	cmd := exec.Command(bwrap, append(args, addresses...)...)
	cmd.Stdin = theirs
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
	}
	conn, err := unixConn(ours)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	_, files, err := receiveFiles(conn, len(handedOver))
	return files, err
}

// listenAndHandOver is the main function of the copy that runs in the new namespaces. Its input is the keeper's socket.
func listenAndHandOver(addresses []string) (status int, err error) {
	var files []*os.File
	for _, kind := range namespaceKinds() {
		namespace, err := os.Open("/proc/self/ns/" + kind)
		if err != nil {
			return 0, err
		}
		files = append(files, namespace)
	}
	for _, address := range addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return 0, err
		}
		file, err := listener.(*net.TCPListener).File()
		if err != nil {
			return 0, err
		}
		files = append(files, file)
	}
	conn, err := unixConn(os.Stdin)
	if err != nil {
		return 0, err
	}
	return 0, sendFiles(conn, handedOver, files)
}

func unixConn(socket *os.File) (*net.UnixConn, error) {
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// joinNamespaces returns the start of a command line that runs in the namespaces which this process holds open.
func joinNamespaces(namespaces []*os.File) ([]string, error) {
	kinds := namespaceKinds()
	if len(namespaces) != len(kinds) {
		return nil, errors.New("its cell has no network of its own")
	}
	nsenter, err := systemProgram("nsenter")
	if err != nil {
		return nil, err
	}
	line := []string{nsenter, "--preserve-credentials"}
	for i, kind := range kinds {
		line = append(line, fmt.Sprintf("--%s=/proc/%d/fd/%d", kind, os.Getpid(), namespaces[i].Fd()))
	}
	return line, nil
}

// systemProgram finds a program that runs outside the cell, and so is not taken from a PATH.
func systemProgram(name string) (string, error) {
	for _, folder := range []string{"/usr/bin/", "/usr/local/bin/", "/run/current-system/sw/bin/"} {
		if exists(folder + name) {
			return folder + name, nil
		}
	}
	return "", fmt.Errorf("%s is not installed", name)
}
