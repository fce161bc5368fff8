package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.values.error.SqlException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class MasterKeyTest {
    private static final byte[] SECRET = "a data key".getBytes(UTF_8);
    private static final byte[] CONTEXT = "key 1".getBytes(UTF_8);

    private final MasterKey key = MasterKey.ephemeral();

    @Test
    void unwrapsOnlyWhatItWrappedForThatContext() {
        byte[] wrapped = key.wrap(SECRET, CONTEXT);
        assertThat(key.unwrap(wrapped, CONTEXT)).isEqualTo(SECRET);
        assertThatThrownBy(() -> key.unwrap(wrapped, SECRET)).isInstanceOf(SqlException.class);
        for (int at = 0; at < wrapped.length; at++) {
            byte[] altered = wrapped.clone();
            altered[at] ^= 1;
            byte[] cut = Arrays.copyOf(wrapped, at);
            assertThatThrownBy(() -> key.unwrap(altered, CONTEXT))
                    .isInstanceOfAny(SqlException.class, WrongKeyException.class);
            assertThatThrownBy(() -> key.unwrap(cut, CONTEXT)).isInstanceOf(SqlException.class);
        }
    }

    @Test
    void tellsAWrongKeyFromAlteredData() {
        byte[] tag = key.mac(SECRET);
        assertThat(key.verify(SECRET, tag)).isTrue();
        assertThat(key.verify(CONTEXT, tag)).isFalse();
        assertThat(key.verify(SECRET, Arrays.copyOf(tag, tag.length - 1))).isFalse();
        assertThatThrownBy(() -> MasterKey.ephemeral().verify(SECRET, tag)).isInstanceOf(WrongKeyException.class);
    }
}
