package forge

import "time"

func (c *client) setTimeout(timeout time.Duration) { c.timeout = timeout }

// SetTimeout shortens the time that a forge has to answer in.
func SetTimeout(f Forge, timeout time.Duration) {
	f.(interface{ setTimeout(time.Duration) }).setTimeout(timeout)
}
