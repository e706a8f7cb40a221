package text

import (
	"fmt"
	"strings"
	"time"
)

// Count returns a number with its noun, as in "1 task" and "1,200 tokens".
func Count[N int | int64](n N, noun string) string {
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if n == 1 {
		return digits + " " + noun
	}
	return digits + " " + noun + "s"
}

// Age says in a few characters how long ago something was.
func Age(since, now time.Time) string {
	switch d := max(now.Sub(since), 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// Some lists the first few of some names, and counts the rest. total may exceed len(names), where not all were kept.
func Some(names []string, total, few int) string {
	shown := names[:min(len(names), few)]
	list := strings.Join(shown, ", ")
	if total == len(shown) {
		return list
	}
	return fmt.Sprintf("%s and %d more", list, total-len(shown))
}

// Join is strings.Join for any kind of string.
func Join[S ~string](words []S, sep string) string {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = string(w)
	}
	return strings.Join(parts, sep)
}
