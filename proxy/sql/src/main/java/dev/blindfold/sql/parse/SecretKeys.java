package dev.blindfold.sql.parse;

import java.util.Set;

/**
 * What is secret in a JSON document that is not so as a whole.
 *
 * @param fields the names of the fields that are, at any depth
 * @param containers the names of the fields that hold one of those
 */
public record SecretKeys(Set<String> fields, Set<String> containers) {
    public SecretKeys {
        fields = Set.copyOf(fields);
        containers = Set.copyOf(containers);
    }
}
