package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.tree.Lists;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * One condition of a policy that uses an encrypted column or a held setting. The database's form of it names its id.
 *
 * @param definition {@code SELECT FROM table WHERE condition}, and as the original, the condition that catalogs show. It is
 *     expanded if the database cannot run it.
 * @param settings the users' settings that it reads
 * @param trustedCalls the routines, as SQL names, that the proxy calls for it
 * @param secretCalls those of them whose results are made from held settings
 */
public record StoredPolicy(
        ViewDefinition definition, List<Setting> settings, List<String> trustedCalls, List<String> secretCalls) {
    /** The kinds of the catalog's definitions that hold one, each under its id. Those of texts may be sealed. */
    public static final String FACTS = "policy 1";

    public static final String QUERY = "policy query";
    public static final String TEXT = "policy text";

    /**
     * A setting that it reads.
     *
     * @param held whether the proxy gives the policy its value
     * @param column the entry that this policy compares it with, which is why it is held, or 0
     */
    public record Setting(String name, boolean held, int column) {}

    public List<String> heldSettings() {
        return settings.stream().filter(Setting::held).map(Setting::name).toList();
    }

    /** All but its texts, which stay empty. */
    public static StoredPolicy ofFacts(String facts) {
        List<String> fields = List.of(facts.split("\n", -1));
        List<Setting> settings = new ArrayList<>();
        for (int i = 4; i < fields.size(); i += 3) {
            settings.add(new Setting(
                    decode(fields.get(i)),
                    Boolean.parseBoolean(fields.get(i + 1)),
                    Integer.parseInt(fields.get(i + 2))));
        }
        return new StoredPolicy(
                new ViewDefinition("", decode(fields.get(1)), Boolean.parseBoolean(fields.get(0))),
                settings,
                names(fields.get(2)),
                names(fields.get(3)));
    }

    public String facts() {
        StringJoiner fields = new StringJoiner("\n");
        fields.add(Boolean.toString(definition.expanded())).add(URLEncoder.encode(definition.searchPath(), UTF_8));
        List.of(trustedCalls, secretCalls)
                .forEach(names ->
                        fields.add(String.join(" ", Lists.map(names, name -> URLEncoder.encode(name, UTF_8)))));
        settings.forEach(it -> fields.add(URLEncoder.encode(it.name, UTF_8))
                .add(Boolean.toString(it.held))
                .add(Integer.toString(it.column)));
        return fields.toString();
    }

    public StoredPolicy withTexts(String query, String shown) {
        return new StoredPolicy(
                new ViewDefinition(query, definition.searchPath(), definition.expanded(), shown),
                settings,
                trustedCalls,
                secretCalls);
    }

    private static List<String> names(String field) {
        return Stream.of(field.split(" ", -1))
                .filter(name -> !name.isEmpty())
                .map(StoredPolicy::decode)
                .toList();
    }

    private static String decode(String field) {
        return URLDecoder.decode(field, UTF_8);
    }
}
