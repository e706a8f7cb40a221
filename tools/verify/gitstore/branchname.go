package gitstore

import (
	"context"
	"os"
)

// Valid reports whether git would make a branch with this name.
func (b Branch) Valid(ctx context.Context) bool {
	name, err := gitIn(os.TempDir()).run(ctx, "check-ref-format", "--branch", string(b))
	return err == nil && name == string(b) // git answers a shorthand, such as @{-1}, with the name that it stands for.
}
