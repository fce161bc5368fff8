package dev.blindfold.pgwire.upstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.values.error.SetupException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpstreamAddressTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            postgres://a%20b:p+%2F@ss@[::1]/d%3Fb                  | postgresql://a%20b:p%2B%2F%40ss@[::1]:5432/d%3Fb
            postgresql://u@a:1,b,c:3?options=-c%20x%3D1&ssl=true   | postgresql://u@a:1,b:5432,c:3/u?options=-c%20x%3D1&sslmode=require
            postgresql:///d?host=/run/pg&user=u&password=p&port=7  | postgresql://u:p@%2Frun%2Fpg:7/d
            host=a,b port = 7 user=u password='it\\'s me' dbname='' | postgresql://u:it%27s%20me@a:7,b:7/u
            hostaddr=127.0.0.1 user=u                              | postgresql://u@127.0.0.1:5432/u?hostaddr=127.0.0.1
            """)
    void readsWhatLibpqReadsAndStoresItWhole(String given, String stored) {
        assertThat(UpstreamAddress.parse(given).uriWithPassword()).isEqualTo(stored);
        assertThat(UpstreamAddress.parse(stored).uriWithPassword()).isEqualTo(stored);
    }

    @Test
    void showsNoSecret() {
        assertThat(UpstreamAddress.parse("postgresql://u:hunter2@h/d?sslpassword=hunter2"))
                .hasToString("postgresql://u@h:5432/d");
    }

    @Test
    void verifiesTlsByDefaultBeyondLoopback() {
        assertThat(Stream.of(
                                "db_1",
                                "127.0.0.1.invalid",
                                "localhost?sslrootcert=system",
                                "localhost?hostaddr=192.0.2.1",
                                "localhost,db")
                        .map(rest ->
                                UpstreamAddress.parse("postgresql://u@" + rest).sslModes()))
                .containsExactly("verify-full", "verify-full", "verify-full", "verify-full", "prefer and verify-full");
    }

    @ParameterizedTest
    @CsvSource({
        "%zz@h/d, must look like",
        "@h/d%00, must look like",
        "@h:70000/d, port must be",
        "@h/d?sslmode=maybe, sslmode must be",
        "@h/d?sslcrl=x, does not take: sslcrl",
        "@h/d?gssencmode=require, gssencmode must be",
        "'@h/d?port=1,2', differ in length",
        "@h/d?sslmode=require&sslrootcert=system, needs sslmode=verify-full",
        "@h/d?sslmode=prefer&sslnegotiation=direct, needs sslmode=require"
    })
    void aMistakeIsNamedWithoutThePassword(String rest, String message) {
        assertThatThrownBy(() -> UpstreamAddress.parse("postgresql://u:hunter2" + rest))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hunter2");
    }
}
