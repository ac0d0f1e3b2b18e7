package tap

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"sync"
	"time"
)

// identity is the tap's serving certificate, and in PEM the authority that signed it.
type identity struct {
	serving   tls.Certificate
	authority []byte
}

// ownIdentity lives in this process alone. It takes two certificates, because rustls refuses an authority's as a server's.
var ownIdentity = sync.OnceValues(func() (identity, error) {
	authority, err := issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "reconverge authority"},
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:     true,
	}, nil)
	if err != nil {
		return identity{}, err
	}
	serving, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "reconverge tap"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv4(10, 0, 0, 1)},
		// All but the first are the names by which a controller in a sandbox finds the API server.
		DNSNames:    []string{"localhost", "kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &authority)
	return identity{serving, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Certificate[0]})}, err
})

// issue makes a key and its certificate, which with no issuer is self-signed.
// Its dates cover the clock of a simulation, which starts in 2000.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	template.NotBefore = time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC)
	template.NotAfter = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	template.BasicConstraintsValid = true
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, &key.PublicKey, issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
