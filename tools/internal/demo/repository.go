package demo

import (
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

// testOf returns a test that a function gives a result for the numbers 1, 9 and 2.
func testOf(function, result string) string {
	const source = `import assert from 'node:assert';
import test from 'node:test';
import { %[1]s } from './%[1]s.js';

test('%[1]s', () => assert.strictEqual(%[1]s([1, 9, 2]), %[2]s));
`
	return fmt.Sprintf(source, function, result)
}

// MakeRepository makes a repository with one commit: a function, and its test.
func MakeRepository(ctx context.Context, g *gateway.Gateway, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return fmt.Errorf("make the demo's repository: %w", err)
	}
	files := map[string]string{"package.json": manifest, "sum.js": sumCode, "sum.test.js": testOf("sum", "12")}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return fmt.Errorf("fill the demo's repository: %w", err)
		}
	}
	const commit = "git -c user.name=You -c user.email=you@example.invalid commit -qm 'Add sum'"
	_, err := shell(ctx, g, dir, "git init -qb main && git add . && "+commit)
	return err
}

func shell(ctx context.Context, g *gateway.Gateway, dir, line string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir = dir
	cmd.Env = g.Env
	return workspace.Output(cmd)
}
