package project

import "os"

// PassedValues returns what the variables that passEnv names hold in this process.
func PassedValues(passEnv []string) (values []string) {
	for _, name := range passEnv {
		values = append(values, os.Getenv(name))
	}
	return values
}
