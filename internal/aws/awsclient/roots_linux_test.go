package awsclient

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// serversVariable makes the test binary a handler's process, since a process reads its roots only once.
const serversVariable = "CFNH_TEST_SERVERS"

func TestMain(m *testing.M) {
	if servers := os.Getenv(serversVariable); servers != "" {
		callEach(strings.Fields(servers))
		return
	}
	m.Run()
}

// callEach prints, for each server, what came of a call to AWS and of an upload.
func callEach(servers []string) {
	cfg, err := LoadInLambda(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	answers := &http.Client{Transport: AnswerTransport()}
	for _, server := range servers {
		fmt.Println(call(cfg.HTTPClient, server) + " | " + call(answers, server))
	}
}

func call(client aws.HTTPClient, url string) string {
	req, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	resp, err := client.Do(req)
	if err != nil {
		return err.Error()
	}
	_ = resp.Body.Close()
	return trusted
}

const (
	trusted = "trusted"
	unknown = "signed by unknown authority"
)

// issue signs the certificate with the issuer's key, or with its own if there is no issuer.
func issue(t *testing.T, subject *x509.Certificate, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	if subject.NotAfter.IsZero() {
		subject.NotAfter = time.Now().Add(time.Hour)
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: subject, PrivateKey: key}
	}
	encoded, err := x509.CreateCertificate(rand.Reader, subject, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	leaf, err := x509.ParseCertificate(encoded)
	if err != nil {
		t.Fatal(err)
	}
	// Like a real server's, the chain leaves out the root.
	chain := [][]byte{encoded}
	if issuer.Leaf.Issuer.CommonName != issuer.Leaf.Subject.CommonName {
		chain = append(chain, issuer.Certificate...)
	}
	return &tls.Certificate{Certificate: chain, PrivateKey: key, Leaf: leaf}
}

func authority(t *testing.T, name string, issuer *tls.Certificate) *tls.Certificate {
	t.Helper()
	return issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}, issuer)
}

func loopback() *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: "server"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
}

func serve(t *testing.T, certificate *tls.Certificate, http2 bool) (url string) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS, server.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{*certificate}}, http2
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

// save writes a file of certificates, in a folder of its own.
func save(t *testing.T, certificates ...*tls.Certificate) (file string) {
	t.Helper()
	var text []byte
	for _, c := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Leaf.Raw})...)
	}
	file = filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// verdict is what must come of a call to AWS and of an upload, at a server with that certificate.
type verdict struct {
	name         string
	certificate  *tls.Certificate
	call, upload string
}

func expectVerdicts(t *testing.T, variables []string, verdicts []verdict) {
	t.Helper()
	var servers []string
	for i, v := range verdicts {
		servers = append(servers, serve(t, v.certificate, i%2 == 1))
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = variables
	cmd.Env = append(cmd.Env, serversVariable+"="+strings.Join(servers, " "), "GORACE=atexit_sleep_ms=0",
		"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true", "HOME="+t.TempDir())
	output, err := cmd.CombinedOutput()
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(lines) != len(verdicts) {
		t.Fatalf("%v\n%s", err, output)
	}
	for i, v := range verdicts {
		if call, upload, _ := strings.Cut(lines[i], " | "); !strings.Contains(call, v.call) || !strings.Contains(upload, v.upload) {
			t.Errorf("%s: got %s, want %q and %q", v.name, lines[i], v.call, v.upload)
		}
	}
}

func TestHandlersTrustJustWhatTheSystemDoes(t *testing.T) {
	inBundle, inFolder := authority(t, "in the bundle", nil), authority(t, "in the folder", nil)
	expired, otherHost, forClients := loopback(), loopback(), loopback()
	expired.NotAfter = time.Now().Add(-time.Hour)
	otherHost.IPAddresses, otherHost.DNSNames = nil, []string{"example.com"}
	forClients.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	alike := func(name string, certificate *tls.Certificate, want string) verdict {
		return verdict{name, certificate, want, want}
	}
	expectVerdicts(t, []string{"SSL_CERT_FILE=" + save(t, authority(t, "another", nil), inBundle), "SSL_CERT_DIR=" + filepath.Dir(save(t, inFolder))}, []verdict{
		alike("a root of the bundle", issue(t, loopback(), inBundle), trusted),
		alike("an intermediate", issue(t, loopback(), authority(t, "intermediate", inBundle)), trusted),
		alike("a root of the folder", issue(t, loopback(), inFolder), trusted),
		alike("a stranger", issue(t, loopback(), authority(t, "stranger", nil)), unknown),
		alike("a stranger with a root's name", issue(t, loopback(), authority(t, "in the bundle", nil)), unknown),
		alike("self-signed", issue(t, loopback(), nil), unknown),
		alike("expired", issue(t, expired, inBundle), "has expired"),
		alike("another host's", issue(t, otherHost, inBundle), "cannot validate certificate for 127.0.0.1"),
		alike("a client's", issue(t, forClients, inBundle), "incompatible key usage"),
	})
}

// The SDK's calls trust that bundle alone, as they do in any other program.
func TestHandlersHonourAWSCABundle(t *testing.T) {
	system, own := authority(t, "system", nil), authority(t, "own", nil)
	expectVerdicts(t, []string{"SSL_CERT_FILE=" + save(t, system), "SSL_CERT_DIR=" + t.TempDir(), "AWS_CA_BUNDLE=" + save(t, own)}, []verdict{
		{"a root of AWS_CA_BUNDLE", issue(t, loopback(), own), trusted, trusted},
		{"a root of the system", issue(t, loopback(), system), unknown, trusted},
		{"a stranger", issue(t, loopback(), authority(t, "stranger", nil)), unknown, unknown},
	})
}

func TestWithoutABundleTheFolderDecides(t *testing.T) {
	root := authority(t, "in the folder", nil)
	expectVerdicts(t, []string{"SSL_CERT_FILE=" + filepath.Join(t.TempDir(), "missing"), "SSL_CERT_DIR=" + filepath.Dir(save(t, root))}, []verdict{
		{"a root of the folder", issue(t, loopback(), root), trusted, trusted},
	})
}

func TestOnlyTheRootsThatAChainNamesAreParsed(t *testing.T) {
	root := authority(t, "root", nil)
	intermediate := authority(t, "intermediate", root)
	chain := []*x509.Certificate{issue(t, loopback(), intermediate).Leaf, intermediate.Leaf}
	want := x509.NewCertPool()
	want.AddCert(root.Leaf)
	if !rootsNamedIn(chain, [][]byte{authority(t, "another", nil).Leaf.Raw, root.Leaf.Raw}).Equal(want) {
		t.Error("the roots to try first aren't the chain's own")
	}
}
