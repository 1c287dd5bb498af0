package awsclient

import (
	"bytes"
	"context"
	"crypto/fips140"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// Before its first connection Go parses every root certificate of the system, most of them three
// times: in the bundle, in the folder, and in the bundle again as one of the folder's files. That
// would be half of a handler's cold start. So the handlers first try the few roots of the bundle
// that the server's certificates name, and only then all of Go's. They trust just what Go trusts.

// parseRootsOnDemand applies that to the direct connections of one of the SDK's transports, unless
// that trusts a CA bundle in place of the system's roots. Through a proxy, Go verifies as usual.
func parseRootsOnDemand(transport *http.Transport) {
	// In FIPS mode crypto/tls has further rules for a chain.
	if transport.TLSClientConfig.RootCAs != nil || fips140.Enabled() {
		return
	}
	go systemBundle()
	transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: attemptTimeout}, Config: &tls.Config{
			NextProtos: []string{"h2", "http/1.1"},
			// This only makes way for VerifyConnection, which checks the chain and the name.
			InsecureSkipVerify: true,
			VerifyConnection:   func(state tls.ConnectionState) error { return verifyServer(host, state.PeerCertificates) },
		}}
		return dialer.DialContext(ctx, network, address)
	}
}

// verifyServer makes the check that crypto/tls would. That has already refused an empty chain.
func verifyServer(host string, chain []*x509.Certificate) error {
	options := x509.VerifyOptions{DNSName: host, Intermediates: x509.NewCertPool(), Roots: rootsNamedIn(chain, systemBundle())}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := chain[0].Verify(options); err == nil {
		return nil
	}
	options.Roots = nil // all of the system's
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

// rootsNamedIn returns the bundle's roots that may have issued one of the certificates.
func rootsNamedIn(chain []*x509.Certificate, bundle [][]byte) *x509.CertPool {
	roots := x509.NewCertPool()
	for _, encoded := range bundle {
		if slices.ContainsFunc(chain, func(c *x509.Certificate) bool { return bytes.Contains(encoded, c.RawIssuer) }) {
			if root, err := x509.ParseCertificate(encoded); err == nil {
				roots.AddCert(root)
			}
		}
	}
	return roots
}

// systemBundle returns the certificates of the file that Go reads first, unparsed. If there is none, Go's roots decide.
var systemBundle = sync.OnceValue(func() (certificates [][]byte) {
	// These are Debian's and Amazon Linux's, which head Go's own list in this order.
	files := []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}
	if file := os.Getenv("SSL_CERT_FILE"); file != "" {
		files = []string{file}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && len(block.Headers) == 0 {
				certificates = append(certificates, block.Bytes)
			}
		}
		break
	}
	return certificates
})

// AnswerTransport returns the transport that uploads a handler's answers. It trusts the system's
// roots, and those in AWS_CA_BUNDLE too: a stack whose answer can't be delivered waits for an hour.
func AnswerTransport() *http.Transport {
	transport := awshttp.NewBuildableClient().GetTransport()
	// A bundle that can't be read fails the set-up, and that has to be answered too.
	bundle, err := os.ReadFile(os.Getenv("AWS_CA_BUNDLE"))
	if err != nil {
		parseRootsOnDemand(transport)
		return transport
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(bundle)
	transport.TLSClientConfig.RootCAs = roots
	return transport
}
