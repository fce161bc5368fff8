package dev.blindfold.pgwire.upstream;

import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Startup;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import javax.net.SocketFactory;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;

/**
 * JDBC connections that the {@link Connector} has logged in, so that the driver's own rules on hosts, TLS and passwords
 * play no part. The driver's start-up message is dropped, and it is told what the database said to the connector's.
 */
public final class JdbcSource extends SocketFactory {
    /** The driver makes its socket factory from a class's name, on the caller's thread. */
    private static final ScopedValue<Dialer.Login> READY = ScopedValue.newInstance();

    public static DataSource of(Connector connector, Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.put("DateStyle", "ISO");
        PGSimpleDataSource source = new PGSimpleDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                return ScopedValue.where(READY, connector.logIn(all)).call(super::getConnection);
            }
        };
        source.setUser(connector.address().user());
        source.setDatabaseName(connector.address().database());
        source.setSslMode("disable");
        source.setGssEncMode("disable");
        source.setApplicationName("blindfold");
        source.setSocketFactory(JdbcSource.class.getName());
        return source;
    }

    @Override
    public Socket createSocket() throws IOException {
        Socket socket = READY.get().socket();
        ByteArrayOutputStream greeting = new ByteArrayOutputStream();
        MessageWriter out = new MessageWriter(greeting);
        out.begin('R').int32(Startup.AUTHENTICATION_OK).end();
        READY.get()
                .backend()
                .settings()
                .forEach((name, value) ->
                        out.begin('S').string(name).string(value).end());
        out.begin('Z').int8('I').end();
        out.flush();
        return new StreamSocket(
                new SequenceInputStream(new ByteArrayInputStream(greeting.toByteArray()), socket.getInputStream()),
                afterFirstFlush(socket.getOutputStream()),
                socket);
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress from, int fromPort) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress from, int fromPort) throws IOException {
        return createSocket();
    }

    private static OutputStream afterFirstFlush(OutputStream real) {
        return new FilterOutputStream(OutputStream.nullOutputStream()) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                out.write(bytes, offset, length);
            }

            @Override
            public void flush() throws IOException {
                out = real;
                out.flush();
            }
        };
    }
}
