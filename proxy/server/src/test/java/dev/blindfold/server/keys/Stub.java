package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An HTTP server on loopback that plays a key service, or a node in front of one. */
final class Stub implements AutoCloseable {
    record Request(String path, Headers headers, String body) {
        String header(String name) {
            return String.valueOf(headers.getFirst(name));
        }

        JsonNode json() {
            return JsonMapper.shared().readTree(body);
        }

        String text(String field) {
            return json().path(field).asString();
        }

        /** In either alphabet of base64. */
        byte[] bytes(String field) {
            return Base64.getDecoder().decode(text(field).replace('-', '+').replace('_', '/'));
        }
    }

    record Reply(int status, Map<String, String> headers, Map<String, ?> body) {
        Reply(int status, Map<String, ?> body) {
            this(status, Map.of(), body);
        }
    }

    interface Service {
        Reply answer(Request request) throws Exception;
    }

    private final HttpServer server;

    private Stub(HttpServer server, Service service) throws IOException {
        this.server = server;
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> handle(exchange, service));
        server.start();
    }

    static Stub plain(Service service) throws IOException {
        return new Stub(HttpServer.create(), service);
    }

    static Stub secure(SSLContext tls, boolean clientCertificate, Service service) throws IOException {
        HttpsServer server = HttpsServer.create();
        server.setHttpsConfigurator(new HttpsConfigurator(tls) {
            @Override
            public void configure(HttpsParameters parameters) {
                SSLParameters chosen = tls.getDefaultSSLParameters();
                chosen.setNeedClientAuth(clientCertificate);
                parameters.setSSLParameters(chosen);
            }
        });
        return new Stub(server, service);
    }

    String url() {
        return (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private static void handle(HttpExchange exchange, Service service) throws IOException {
        try (exchange) {
            Headers headers = exchange.getRequestHeaders();
            InputStream in = "gzip".equals(headers.getFirst("Content-Encoding"))
                    ? new GZIPInputStream(exchange.getRequestBody())
                    : exchange.getRequestBody();
            Request request =
                    new Request(exchange.getRequestURI().getPath(), headers, new String(in.readAllBytes(), UTF_8));
            Reply reply;
            try {
                reply = service.answer(request);
            } catch (Exception | AssertionError e) {
                reply = new Reply(400, Map.of("message", request.path() + ": " + e));
            }
            byte[] body = JsonMapper.shared().writeValueAsBytes(reply.body());
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            reply.headers().forEach(exchange.getResponseHeaders()::set);
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
