package judge

import "errors"

// inbox needs a named pipe. No reports are asked for on Windows.
type inbox struct{ close func() []byte }

func openInbox(string) (*inbox, error) { return nil, errors.ErrUnsupported }
