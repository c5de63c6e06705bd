package main

import (
	"fmt"
	"net"
)

func init() {
	workloads["echo"] = func(port int) (int, metrics) { return serve(listen(port), 4096) }
	workloads["echo_large"] = func(port int) (int, metrics) { return serve(listen(port), 65536) }
}

func listen(port int) net.Listener {
	return must(net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}))
}

// serve never returns.
func serve(listener net.Listener, bufferBytes int) (int, metrics) {
	fmt.Println("listening on", listener.Addr())
	for {
		go echo(must(listener.Accept()), bufferBytes)
	}
}

func echo(peer net.Conn, bufferBytes int) {
	defer peer.Close()
	buffer := make([]byte, bufferBytes)
	for {
		count, err := peer.Read(buffer)
		if err != nil {
			return
		}
		if _, err := peer.Write(buffer[:count]); err != nil {
			return
		}
	}
}
