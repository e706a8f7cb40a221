package forge

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
)

const (
	maxCacheBytes   = 2 << 20
	maxCacheAnswers = 256
)

// cache keeps the answers that came with an ETag. GitHub does not count a request that finds one unchanged.
type cache struct {
	mu sync.Mutex
	// answers has the one that was used longest ago first.
	answers []*answer
	bytes   int
}

type answer struct {
	url    string
	header http.Header
	body   []byte
}

// get returns the stored answer to a request, or nil, and marks it as the latest to be used.
func (c *cache) get(request *http.Request) *answer {
	if request.Method != http.MethodGet {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.remove(request.URL.String())
	if found != nil {
		c.add(found)
	}
	return found
}

func (c *cache) put(request *http.Request, header http.Header, body []byte) {
	if request.Method != http.MethodGet {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(request.URL.String())
	if header.Get("ETag") == "" || len(body) > maxCacheBytes/2 || isFullPage(request, body) {
		return
	}
	c.add(&answer{url: request.URL.String(), header: header.Clone(), body: bytes.Clone(body)})
	for c.bytes > maxCacheBytes || len(c.answers) > maxCacheAnswers {
		c.remove(c.answers[0].url)
	}
}

// isFullPage reports whether the next item of a list would go on another page.
// Such a page keeps its ETag when that happens, so a stored copy would hide the new page.
func isFullPage(request *http.Request, body []byte) bool {
	size, err := strconv.Atoi(request.URL.Query().Get("per_page"))
	if err != nil {
		return false // It is not a page of a list.
	}
	var items []struct{}
	if err := json.Unmarshal(body, &items); err != nil {
		return false
	}
	return len(items) >= size
}

func (c *cache) add(a *answer) {
	c.answers = append(c.answers, a)
	c.bytes += len(a.body)
}

func (c *cache) remove(url string) *answer {
	i := slices.IndexFunc(c.answers, func(a *answer) bool { return a.url == url })
	if i < 0 {
		return nil
	}
	found := c.answers[i]
	c.answers = slices.Delete(c.answers, i, i+1)
	c.bytes -= len(found.body)
	return found
}
