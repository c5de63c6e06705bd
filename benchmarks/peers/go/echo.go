package main

import (
	"fmt"
	"net"
)

func init() {
	workloads["echo"] = func(port int) (int, metrics) { return serve(listen(port)) }
}

func listen(port int) net.Listener {
	return must(net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}))
}

// serve never returns.
func serve(listener net.Listener) (int, metrics) {
	fmt.Println("listening on", listener.Addr())
	for {
		go echo(must(listener.Accept()))
	}
}

func echo(peer net.Conn) {
	defer peer.Close()
	buffer := make([]byte, 4096)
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
