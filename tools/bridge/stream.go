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

// encode refuses a payload that would make a message too long to send.
func encode(payload any) (json.RawMessage, error) {
	const envelope = 256 // Room for the id and the method around the payload.
	encoded, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	if len(encoded) > maxMessage-envelope {
		return nil, errTooLarge
	}
	return encoded, nil
}

// lineStream frames JSON-RPC as one message a line. A line that is too long or
// is not a message is reported and passed over, so the connection outlives it.
type lineStream struct {
	in          *bufio.Reader
	out, report io.Writer
	// params are those of the last message read. jsonrpc2 never sees them: it
	// would pass over them nine times, which is most of the cost of a large task.
	params request
}

func (s *lineStream) WriteObject(message any) error {
	return json.NewEncoder(s.out).Encode(message)
}

func (s *lineStream) ReadObject(message any) error {
	for {
		line, err := s.readLine()
		if errors.Is(err, errTooLarge) {
			fmt.Fprintln(s.report, err)
			continue
		}
		if err != nil {
			return err
		}
		if err := s.parse(line, message); err != nil {
			fmt.Fprintln(s.report, "a line on standard input is not JSON-RPC")
			continue
		}
		return nil
	}
}

// parse keeps the params of a line, and decodes the rest of it into message.
func (s *lineStream) parse(line []byte, message any) error {
	var envelope struct {
		ID     json.RawMessage `json:"id,omitempty"`
		Method string          `json:"method,omitempty"`
		Params request         `json:"params,omitzero"`
		Result json.RawMessage `json:"result,omitempty"`
		Error  json.RawMessage `json:"error,omitempty"`
	}
	if err := json.Unmarshal(line, &envelope); err != nil {
		return err
	}
	s.params = envelope.Params
	envelope.Params = request{}
	rest, err := json.Marshal(envelope)
	if err != nil {
		return err
	}
	return json.Unmarshal(rest, message)
}

// readLine reads to the end of a line. It keeps no more of one that is too long than the limit.
func (s *lineStream) readLine() ([]byte, error) {
	var line []byte
	size := 0
	for {
		part, err := s.in.ReadSlice('\n')
		size += len(part)
		if size <= maxMessage {
			line = append(line, part...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue // The line goes on.
		}
		if err != nil {
			return nil, err
		}
		if size > maxMessage {
			return nil, errTooLarge
		}
		return line, nil
	}
}

func (*lineStream) Close() error { return nil }
