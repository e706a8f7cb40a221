package board

import (
	"maps"
	"slices"
)

// Routes returns the patterns of all the routes: those that anyone may use, and those that need the secret.
func Routes() (public, private []string) {
	return slices.Sorted(maps.Keys(publicRoutes())), slices.Sorted(maps.Keys(new(board).privateRoutes()))
}
