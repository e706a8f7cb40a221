package bridge

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// maxMessage is the longest line that either side sends or reads.
const maxMessage = 16 << 20

var errTooLarge = errors.New("the message is over the limit of 16 MiB")

// fits refuses a payload that would make a message too long to send.
func fits(payload any) error {
	const envelope = 256
	encoded, err := json.Marshal(payload)
	if err == nil && len(encoded) > maxMessage-envelope {
		return errTooLarge
	}
	return err
}

// lineStream frames JSON-RPC as one message a line. A line that is too long or
// is not a message is reported and passed over, so the connection outlives it.
type lineStream struct {
	in          *bufio.Reader
	out, report io.Writer
}

func (s lineStream) WriteObject(message any) error {
	return json.NewEncoder(s.out).Encode(message)
}

func (s lineStream) ReadObject(message any) error {
	for {
		line, err := s.readLine()
		switch {
		case errors.Is(err, errTooLarge):
			fmt.Fprintln(s.report, err)
		case err != nil:
			return err
		case json.Unmarshal(line, message) != nil:
			fmt.Fprintln(s.report, "a line on standard input is not JSON-RPC")
		default:
			return nil
		}
	}
}

func (s lineStream) readLine() (line []byte, err error) {
	for size := 0; ; {
		part, err := s.in.ReadSlice('\n')
		if size += len(part); size <= maxMessage {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil && size > maxMessage:
			return nil, errTooLarge
		default:
			return line, err
		}
	}
}

func (lineStream) Close() error { return nil }
