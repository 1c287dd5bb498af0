package cfnresponse

import (
	"context"
	"crypto/x509"
	"net/http"
	"time"

	"go.uber.org/zap"
)

// longestInit is how long [New] waits for a set-up. Lambda allows the init phase
// 10 seconds, but after a crash it counts towards the function's timeout, which is 3 by default.
const longestInit = 2 * time.Second

// loadResource runs the set-up unless it has already succeeded.
func (h *handler[P, S]) loadResource(ctx context.Context) (Resource[P, S], error) {
	if loaded := h.resource.Load(); loaded != nil {
		return *loaded, nil
	}
	resource, err := h.setup(ctx)
	if err != nil {
		return nil, err
	}
	// A set-up that was given up on may still finish. The first to succeed is kept.
	h.resource.CompareAndSwap(nil, &resource)
	return *h.resource.Load(), nil
}

// setUpDuringInit does ahead of the first request what that would otherwise do.
// A failure is only logged: there is nobody to answer yet, and each request tries again.
func (h *handler[P, S]) setUpDuringInit() {
	ctx, cancel := context.WithTimeout(context.Background(), longestInit)
	defer cancel()

	certificatesLoaded := make(chan struct{})
	go func() {
		defer close(certificatesLoaded)
		if transport, ok := h.options.Transport.(*http.Transport); ok && transport.DialTLSContext != nil {
			return // it has its own way with certificates
		}
		// The process keeps the pool, and the first TLS connection reports a failure to load it.
		_, _ = x509.SystemCertPool()
	}()

	log := h.options.Logger
	if _, err := guard(ctx, 0, log, func() (Resource[P, S], error) { return h.loadResource(ctx) }); err != nil {
		log.Warn("the set-up did not succeed during init; the first request will try it again", zap.Error(err))
	}
	select {
	case <-certificatesLoaded:
	case <-ctx.Done():
	}
}
