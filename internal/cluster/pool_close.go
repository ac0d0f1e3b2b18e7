package cluster

import (
	"context"
	"slices"
	"sync"
)

// Close stops every server, those on loan too. A full or borrowed cluster is cleaned first.
func (p *Pool) Close() {
	p.update(p.cancel)
	p.work.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	var stopping sync.WaitGroup
	var noting sync.Mutex
	for c, stop := range p.servers {
		stopping.Go(func() {
			defer stop()
			if !p.site.isBare() {
				left := c.Cleaner.CleanUp(context.Background(), p.failure)
				noting.Lock()
				defer noting.Unlock()
				p.leftovers = append(p.leftovers, left...)
			}
		})
	}
	stopping.Wait()
	clear(p.servers)
}

// Leftovers has, after Close, a sentence for each thing that the runs have left in a cluster, or may have.
func (p *Pool) Leftovers() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.leftovers)
}
