package state

import (
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconverge/reconverge/internal/model/object"
)

// unpacked returns what is in gzip that is in base64, or else the text as it is.
func unpacked(text string) (inner string, packed bool) {
	if inner, packed = object.Gunzip(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text))); packed {
		return inner, true
	}
	return text, false
}

// decoded returns the content of a document as JSON values, and the name of its format. That is empty for other text.
func decoded(text string) (content any, format string) {
	if blocks := pemBlocks(text); blocks != nil {
		return blocks, "pem"
	}
	if match := connection.FindStringSubmatch(text); match != nil {
		return map[string]any{"scheme": match[1], "user": match[2], "password": match[3], "host": match[4], "path": match[5]}, "url"
	}
	document := yamlDocuments(text)
	if _, isMap := document.(map[string]any); !isMap && !json.Valid([]byte(text)) {
		if settings := assignments(text); settings != nil {
			return settings, "text"
		}
	}
	switch {
	case document == nil:
		return nil, ""
	case json.Valid([]byte(text)):
		return document, "json"
	}
	return document, "yaml"
}

// yamlDocuments returns one map or list, a list of several, or nil.
func yamlDocuments(text string) any {
	if !strings.ContainsAny(text, ":[\n") {
		return nil
	}
	var documents []any
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil
		}
		switch document.(type) {
		case nil:
		case map[string]any, []any:
			documents = append(documents, document)
		default:
			return nil
		}
	}
	switch len(documents) {
	case 0:
		return nil
	case 1:
		return documents[0]
	}
	return documents
}

var (
	assignment = regexp.MustCompile(`^(?:export )?(-{0,2}[A-Za-z_][\w.-]*)\s*=\s*([^=].*|)$`)
	// connection is a URL with a password. That is often left unescaped, which a parser of URLs would refuse.
	connection = regexp.MustCompile(`^([\w+:]+)://([^\s:/@]*):(\S*)@([^\s/?@]+)([^\s@]*)$`)
	section    = regexp.MustCompile(`^\[+([^\[\]]+)\]+$`)
)

// assignments reads lines of key=value, perhaps in sections, or one line of several. It returns nil for other text.
func assignments(text string) map[string]any {
	lines, isOneLine := strings.Split(text, "\n"), !strings.Contains(text, "\n")
	if isOneLine {
		lines = strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ;&,", r) })
	}
	settings, prefix, found := map[string]any{}, "", 0
	add := func(key, value string) {
		if earlier, repeated := settings[key].(string); repeated {
			value = earlier + "\n" + value
		}
		settings[key] = value
	}
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if match := section.FindStringSubmatch(line); match != nil {
			prefix = match[1] + "."
		} else if match := assignment.FindStringSubmatch(line); match != nil {
			add(prefix+match[1], match[2])
			found++
		} else if line != "" && !strings.HasPrefix(line, "#") {
			add(otherLines, line)
		}
	}
	// A password may have a = in it.
	if found == 0 || isOneLine && (found < 2 || settings[otherLines] != nil) {
		return nil
	}
	return settings
}

// otherLines is the key of all that is no assignment, in text that has some.
const otherLines = "other-lines"

// pemBlocks returns the blocks of a text that has nothing else, by their positions, or nil.
func pemBlocks(text string) map[string]any {
	if !strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN ") {
		return nil
	}
	blocks := map[string]any{}
	block, rest := pem.Decode([]byte(text))
	for ; block != nil; block, rest = pem.Decode(rest) {
		content := map[string]any{"type": block.Type, "bytes": base64.StdEncoding.EncodeToString(block.Bytes)}
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			content = certificateParts(certificate)
		}
		blocks[fmt.Sprint("block", len(blocks)+1)] = content
	}
	if len(blocks) == 0 || strings.TrimSpace(string(rest)) != "" {
		return nil
	}
	return blocks
}

func certificateParts(c *x509.Certificate) map[string]any {
	algorithm := c.PublicKeyAlgorithm.String()
	switch key := c.PublicKey.(type) {
	case *rsa.PublicKey:
		algorithm += fmt.Sprint(" ", key.N.BitLen())
	case *ecdsa.PublicKey:
		algorithm += " " + key.Params().Name
	}
	return map[string]any{
		"subject": c.Subject.String(), "issuer": c.Issuer.String(), "serialNumber": c.SerialNumber.String(),
		"dnsNames": texts(c.DNSNames), "ipAddresses": texts(c.IPAddresses),
		"uris": texts(c.URIs), "emailAddresses": texts(c.EmailAddresses),
		"notBefore": c.NotBefore.Format(time.RFC3339), "notAfter": c.NotAfter.Format(time.RFC3339),
		"isCA": c.IsCA, "keyUsage": fmt.Sprint(c.KeyUsage), "extendedKeyUsage": texts(c.ExtKeyUsage),
		"keyAlgorithm": algorithm, "signatureAlgorithm": c.SignatureAlgorithm.String(),
		"publicKey": base64.StdEncoding.EncodeToString(c.RawSubjectPublicKeyInfo),
	}
}

func texts[T any](items []T) (all []any) {
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	return all
}
