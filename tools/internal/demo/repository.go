package demo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// project is in JavaScript, because the gateway's own Node tests it in a moment.
const project = "stats"

// branch is the team's own, which the person merges at the end.
const branch = "team"

const (
	manifest = `{ "name": "stats", "type": "module", "scripts": { "test": "node --test" } }` + "\n"

	sumCode    = "export const sum = (xs) => xs.reduce((a, b) => a + b, 0);\n"
	meanCode   = "import { sum } from './sum.js';\n\nexport const mean = (xs) => sum(xs) / xs.length;\n"
	medianCode = "export function median(xs) {\n  const sorted = xs.toSorted((a, b) => a - b);\n" +
		"  return (sorted[(xs.length - 1) >> 1] + sorted[xs.length >> 1]) / 2;\n}\n"
	rangeCode   = "export const range = (xs) => Math.max(...xs) - Math.min(...xs);\n"
	summaryCode = "import { mean } from './mean.js';\nimport { median } from './median.js';\n\n" +
		"export const summary = (xs) => `mean ${mean(xs)}, median ${median(xs)}`;\n"
)

// testOf is a test that a function gives a result for the numbers 1, 9 and 2.
func testOf(function, result string) string {
	return fmt.Sprintf(
		"import assert from 'node:assert';\nimport test from 'node:test';\nimport { %s } from './%[1]s.js';\n\n"+
			"test('%[1]s', () => assert.strictEqual(%[1]s([1, 9, 2]), %s));\n",
		function,
		result,
	)
}

// MakeRepository makes a repository with one commit: a function, and its test.
func MakeRepository(ctx context.Context, g *gateway.Gateway, dir string) error {
	err := os.Mkdir(dir, 0o755)
	for name, text := range map[string]string{"package.json": manifest, "sum.js": sumCode, "sum.test.js": testOf("sum", "12")} {
		err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	if err == nil {
		_, err = shell(
			ctx,
			g,
			dir,
			"git init -qb main && git add . && git -c user.name=You -c user.email=you@example.invalid commit -qm 'Add sum'",
		)
	}
	return err
}

func shell(ctx context.Context, g *gateway.Gateway, dir, line string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.Env = dir, g.Env
	return workspace.Output(cmd)
}
