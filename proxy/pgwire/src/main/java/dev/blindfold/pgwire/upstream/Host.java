package dev.blindfold.pgwire.upstream;

import dev.blindfold.pgwire.tls.Trust;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * One server of the upstream's list.
 *
 * @param name for TLS and messages; or the folder of a Unix socket
 * @param address what to dial in its place, or nothing
 */
record Host(String name, String address, int port) {
    boolean isSocket() {
        return address.isEmpty() && name.startsWith("/");
    }

    boolean isLocal() {
        return isSocket() || Trust.isLoopback(address.isEmpty() ? name : address);
    }

    List<SocketAddress> resolve() throws UnknownHostException {
        return isSocket()
                ? List.of(UnixDomainSocketAddress.of(Path.of(name, ".s.PGSQL." + port)))
                : Stream.of(InetAddress.getAllByName(address.isEmpty() ? name : address))
                        .<SocketAddress>map(each -> new InetSocketAddress(each, port))
                        .toList();
    }

    /** As in a URI. */
    @Override
    public String toString() {
        return (name.contains(":") ? "[" + name.replace("%", "%25") + "]" : ConnectionString.encode(name)) + ":" + port;
    }
}
