// Package keys makes those of the bare API servers. All servers of a process have the same, so what a controller copies of them is equal in every run.
package keys

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"sync"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Keys are in PEM.
type Keys struct {
	// Certificate is the server's, and the cluster's root authority too. The simulated node knows the server by it.
	Certificate, Key []byte
	// Signing signs the tokens of ServiceAccounts.
	Signing []byte
}

// Get returns the same keys each time.
var Get = sync.OnceValues(func() (k Keys, err error) {
	var signingErr error
	k.Signing, signingErr = keyutil.MakeEllipticPrivateKeyPEM()
	k.Certificate, k.Key, err = SelfSigned("kube-apiserver", []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1)})
	return k, errors.Join(err, signingErr)
})

// SelfSigned returns a certificate that is its own authority, and valid at any time that a virtual clock may show.
func SelfSigned(commonName string, names []string, addresses []net.IP) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: commonName},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Now().AddDate(100, 0, 0),
		IPAddresses: addresses,
		DNSNames:    names,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},

		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM, err
}
