package forge

import (
	"bytes"
	"testing"
)

func FuzzWhatIsKeptOfALogIsFromItAndBounded(f *testing.F) {
	f.Add([]byte("FAIL\n##[error]Exit 1\n##[group]Run upload\n##[error]No files\nPost job cleanup.\n"), uint8(20))
	f.Add([]byte("no error, and no line break"), uint8(3))
	f.Add([]byte{}, uint8(0))
	f.Fuzz(func(t *testing.T, log []byte, size uint8) {
		failures, err := readFailures(bytes.NewReader(log), int(size))
		if err != nil || len(failures) < 1 || len(failures) > 2 {
			t.Fatalf("got %q and %v", failures, err)
		}
		for _, kept := range failures {
			if len(kept) > int(size) || !bytes.Contains(log, kept) {
				t.Errorf("kept %q", kept)
			}
		}
	})
}
