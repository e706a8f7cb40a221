package proxy

import (
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// BenchmarkDownload fetches 256 MB over TLS on loopback, directly and through the proxy in alternation.
func BenchmarkDownload(b *testing.B) {
	block := make([]byte, 1<<20)
	send := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "268435456")
		for range 256 {
			_, _ = w.Write(block)
		}
	}
	w, proxied := start(b, send, confinement.Upstream{})
	for b.Loop() {
		var ratios []float64
		for range 9 {
			direct := download(b, w.secure.Client(), w.secure.URL)
			ratios = append(ratios, download(b, proxied, "https://api.test")/direct)
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[len(ratios)/2], "x-direct")
	}
}

func download(b *testing.B, client *http.Client, address string) (seconds float64) {
	began := time.Now()
	response, err := client.Get(address)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if size, err := io.Copy(io.Discard, response.Body); size != 256<<20 {
		b.Fatalf("got %d bytes: %v", size, err)
	}
	return time.Since(began).Seconds()
}
