package forge

import (
	"sync"
	"time"

	"code.gitea.io/sdk/gitea"
)

// mergeTrial is how long Gitea is given to try a merge after a push.
const mergeTrial = 5 * time.Second

// sightings holds, for each pull request that Gitea calls unmergeable, since when it has.
type sightings struct {
	mu     sync.Mutex
	byPull map[int64]sighting
}

type sighting struct {
	head, base string
	since      time.Time
}

// conflicts reports whether a pull request conflicts with its base. Gitea has one word for that, for
// a draft, and for a merge that it has yet to try. So it must say it of the same commits for a while.
func (g *giteaForge) conflicts(p *gitea.PullRequest) bool {
	seen := &g.unmergeable
	seen.mu.Lock()
	defer seen.mu.Unlock()
	containsBase := p.MergeBase == p.Base.Sha
	isUntried := p.Draft || p.State == gitea.StateClosed
	if p.Mergeable || containsBase || isUntried {
		delete(seen.byPull, p.Index)
		return false
	}
	if first := seen.byPull[p.Index]; first.head == p.Head.Sha && first.base == p.Base.Sha {
		return time.Since(first.since) >= mergeTrial
	}
	if seen.byPull == nil {
		seen.byPull = map[int64]sighting{}
	}
	seen.byPull[p.Index] = sighting{head: p.Head.Sha, base: p.Base.Sha, since: time.Now()}
	return false
}
