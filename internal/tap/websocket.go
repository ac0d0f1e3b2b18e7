package tap

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// goodbyePatience is how long a client is given to answer the end of its WebSocket.
const goodbyePatience = time.Second

// serveWebSocket serves a watch as the API server does over a WebSocket: one event in each message.
// Behind the socket it is a watch like any other, so it is recorded, held and faulted alike.
func serveWebSocket(w http.ResponseWriter, request *http.Request, transport http.RoundTripper) {
	reply, err := transport.RoundTrip(withoutUpgrade(request))
	if err != nil {
		dropConnection(w, request, err)
		return
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.StatusCode)
		_, _ = io.Copy(w, reply.Body)
		return
	}
	// The token shows who calls. Clients give any origin, and no browser has the token.
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }, Subprotocols: websocket.Subprotocols(request)}
	socket, err := upgrader.Upgrade(w, request, nil)
	if err != nil {
		return // The upgrader has told the client why.
	}
	defer socket.Close()

	gone := make(chan struct{})
	go func(events io.Closer) {
		defer close(gone)
		ignoreMessages(socket)
		events.Close()
	}(reply.Body)
	if err := sendEvents(socket, reply); !errors.Is(err, io.EOF) {
		return
	}
	// To close with the client's answer unread would reset the connection, and might lose the last event.
	_ = socket.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
	select {
	case <-gone:
	case <-time.After(goodbyePatience):
	}
}

func withoutUpgrade(request *http.Request) *http.Request {
	plain := request.Clone(request.Context())
	maps.DeleteFunc(plain.Header, func(name string, _ []string) bool {
		return name == "Connection" || name == "Upgrade" || strings.HasPrefix(name, "Sec-Websocket-")
	})
	return plain
}

// sendEvents returns what ended the watch or the socket.
func sendEvents(socket *websocket.Conn, reply *http.Response) error {
	framing, events := framingOf(reply.Header.Get("Content-Type")), bufio.NewReader(reply.Body)
	messageType := websocket.TextMessage
	if framing.protobuf {
		messageType = websocket.BinaryMessage
	}
	for {
		message, err := framing.readMessage(events)
		if err == nil {
			err = socket.WriteMessage(messageType, message)
		}
		if err != nil {
			return err
		}
	}
}

// ignoreMessages reads until the client has gone. Reading is also what answers its pings.
func ignoreMessages(socket *websocket.Conn) {
	for {
		if _, _, err := socket.NextReader(); err != nil {
			return
		}
	}
}
