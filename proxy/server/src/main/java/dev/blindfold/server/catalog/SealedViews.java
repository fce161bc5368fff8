package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.keys.MasterKey;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps views' definitions from the database, because their constants may be compared with encrypted columns. Catalog
 * queries return the sealed text, and the session opens it on its way to the client.
 */
public final class SealedViews {
    private static final String PREFIX = "bf$view1:";
    private static final Pattern SEALED = Pattern.compile(Pattern.quote(PREFIX) + "([A-Za-z0-9+/=]+)");
    private static final byte[] CONTEXT = "blindfold view 1".getBytes(UTF_8);

    private final MasterKey master;

    SealedViews(MasterKey master) {
        this.master = master;
    }

    /** The row with every sealed definition in it opened. Text reads the same in both formats. */
    public Row open(Row row) {
        List<byte @Nullable []> values = new ArrayList<>();
        for (byte[] value : row.values()) {
            String text = value == null ? "" : new String(value, UTF_8);
            values.add(text.contains(PREFIX) ? open(text).getBytes(UTF_8) : value);
        }
        return new Row(values);
    }

    public ViewDefinition open(ViewDefinition stored) {
        return stored.withTexts(this::open);
    }

    public ViewDefinition seal(ViewDefinition view) {
        return view.withTexts(this::seal);
    }

    public String seal(String text) {
        return PREFIX + Base64.getEncoder().encodeToString(master.wrap(text.getBytes(UTF_8), CONTEXT));
    }

    /** Under the newest master key, if it is sealed at all. */
    String resealed(String text) {
        return text.startsWith(PREFIX) ? seal(open(text)) : text;
    }

    public String open(String text) {
        return SEALED.matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        new String(master.unwrap(Base64.getDecoder().decode(match.group(1)), CONTEXT), UTF_8)));
    }
}
