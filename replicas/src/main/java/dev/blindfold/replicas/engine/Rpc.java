package dev.blindfold.replicas.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** The engine's JSON-RPC, on a Unix socket that only this user can reach. A call that fails is made again later. */
record Rpc(Path socket) {
    /** Offers a request for ordering. */
    void submit(ByteString request) {
        // The engine holds a request back for 20 ms before it has it checked, unless another check pushes it out.
        post("["
                + call(
                        "broadcast_tx_async",
                        "\"tx\": \"" + Base64.getEncoder().encodeToString(request.toByteArray()) + "\"")
                + ", " + call("check_tx", "\"tx\": \"\"") + "]");
    }

    /** Connects to those that are not connected. The engine's own redialling gives up, and never looks a name up again. */
    boolean dial(List<String> peers) {
        return post(call("dial_peers", "\"peers\": [\"" + String.join("\", \"", peers) + "\"]"))
                .isPresent();
    }

    /** A description of the engine's connections, which has each peer's id. It is empty until the engine is up. */
    String connections() {
        return post(call("net_info", "")).orElse("");
    }

    private static String call(String method, String parameters) {
        return "{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"" + method + "\", \"params\": {" + parameters + "}}";
    }

    /** Java's HTTP client cannot use a Unix socket. Returns the response, if the engine was listening. */
    private Optional<String> post(String body) {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            Channels.newOutputStream(channel)
                    .write(("POST / HTTP/1.0\r\nContent-Length: " + body.length() + "\r\n\r\n" + body).getBytes(UTF_8));
            return Optional.of(new String(Channels.newInputStream(channel).readAllBytes(), UTF_8));
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
