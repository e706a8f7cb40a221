package forge

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Unavailable is the error of a forge that is down, slow or limiting. A write that fails with it may have taken effect.
type Unavailable struct {
	// Until is when the forge said to try again, or zero if it did not say.
	Until  time.Time
	Reason string
}

func (e *Unavailable) Error() string {
	if e.Until.IsZero() {
		return "the forge is unavailable: " + e.Reason
	}
	return fmt.Sprintf("the forge is unavailable until %s: %s", e.Until.UTC().Format("15:04:05 MST"), e.Reason)
}

// Denied is the error of a token that is not valid, or lacks a permission.
type Denied struct {
	// Status is 401, 403 or 404. Forges answer 404 for what a token may not see.
	Status int
	// Permission names the permission that the request needs.
	Permission string
	// Message holds the forge's own words.
	Message string
}

func (e *Denied) Error() string {
	permission := fmt.Sprintf("the permission %q for this repository", e.Permission)
	switch e.Status {
	case http.StatusUnauthorized:
		return fmt.Sprintf("the forge does not accept the token (%s); make a new one", e.Message)
	case http.StatusNotFound:
		return "the forge has no such thing, or the token lacks " + permission
	}
	return fmt.Sprintf("the forge refused (%s); the token needs %s", e.Message, permission)
}

// rejected is the error of a request that the forge finds wrong in itself.
type rejected struct {
	status  int
	message string
}

func (e *rejected) Error() string {
	return fmt.Sprintf("the forge answered %d: %s", e.status, e.message)
}

// statusOf returns the HTTP status behind a denial or a rejection, and 0 for any other error.
func statusOf(err error) int {
	if denied, ok := errors.AsType[*Denied](err); ok {
		return denied.Status
	}
	if rejection, ok := errors.AsType[*rejected](err); ok {
		return rejection.status
	}
	return 0
}

// isHidden reports whether the token is valid, but may not have what it asked for.
func isHidden(err error) bool {
	return statusOf(err) == http.StatusForbidden || statusOf(err) == http.StatusNotFound
}

func isRejected(err error) bool {
	_, ok := errors.AsType[*rejected](err)
	return ok
}
