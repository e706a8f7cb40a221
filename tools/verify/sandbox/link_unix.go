//go:build linux || darwin

package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// portFormat is how a keeper says which port its proxy has. The refused hosts follow, one to a line.
const (
	portFormat = "%05d"
	portLength = 5
)

// link is a launcher's connection to its cell's keeper.
type link struct {
	conn       *net.UnixConn
	proxyPort  int
	namespaces []*os.File
	refused    chan []string
}

// linkToKeeper connects to a cell's keeper, and starts one if there is none.
func linkToKeeper(cell *Cell) (*link, error) {
	if l, err := dialKeeper(cell); err == nil {
		return l, nil
	}
	starting := flock.New(cell.privatePath("starting"))
	if err := starting.Lock(); err != nil {
		return nil, err
	}
	defer starting.Close()
	if l, err := dialKeeper(cell); err == nil { // Another launcher has been first.
		return l, nil
	}
	if err := startKeeper(cell); err != nil {
		return nil, err
	}
	return dialKeeper(cell)
}

// startKeeper returns when the keeper is ready. The shell makes it an orphan, so that it outlives this launcher.
func startKeeper(cell *Cell) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `"$@" &`, "sh", self, keepFlag, cell.file)
	cmd.Dir = "/"
	out, err := cmd.CombinedOutput()
	if len(out) > 0 {
		return errors.New(strings.TrimSpace(string(out)))
	}
	return err
}

func dialKeeper(cell *Cell) (*link, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: cell.keeperSocket()})
	if err != nil {
		return nil, err
	}
	l := &link{conn: conn, refused: make(chan []string, 1)}
	port, namespaces, err := receiveFiles(conn, portLength)
	if err == nil {
		l.namespaces = namespaces
		l.proxyPort, err = strconv.Atoi(port)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	go l.collectRefusals()
	return l, nil
}

func (l *link) collectRefusals() {
	var hosts []string
	for lines := bufio.NewScanner(l.conn); lines.Scan(); {
		if len(hosts) < maxNoted && !slices.Contains(hosts, lines.Text()) {
			hosts = append(hosts, lines.Text())
		}
	}
	l.refused <- hosts
}

// close returns the hosts that the cell was refused while the link was open.
func (l *link) close() (refused []string) {
	defer l.conn.Close()
	// The keeper answers this by closing its side, after all that it has sent.
	_ = l.conn.CloseWrite()
	_ = l.conn.SetReadDeadline(time.Now().Add(time.Second))
	return <-l.refused
}

// maxFiles is how many files the kernel passes in one message.
const maxFiles = 253

// sendFiles gives open files to another process, with a text that must not be empty.
func sendFiles(conn *net.UnixConn, text string, files []*os.File) error {
	var rights []byte
	if len(files) > 0 {
		descriptors := make([]int, len(files))
		for i, file := range files {
			descriptors[i] = int(file.Fd())
		}
		rights = unix.UnixRights(descriptors...)
	}
	_, _, err := conn.WriteMsgUnix([]byte(text), rights, nil)
	return err
}

// receiveFiles takes what sendFiles has sent, with a text of a known length.
func receiveFiles(conn *net.UnixConn, length int) (text string, files []*os.File, err error) {
	data := make([]byte, length)
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	dataLength, controlLength, _, _, err := conn.ReadMsgUnix(data, control)
	if err != nil {
		return "", nil, err
	}
	if dataLength != length {
		return "", nil, fmt.Errorf("got %d bytes of %d", dataLength, length)
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) == 0 {
		return string(data), nil, err
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	for _, descriptor := range descriptors {
		files = append(files, os.NewFile(uintptr(descriptor), "received"))
	}
	return string(data), files, err
}
