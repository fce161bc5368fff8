package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Keycloak's first release installs itself on an empty database, and each later one upgrades what the last has left. */
class KeycloakIT {
    /** Part of the stored form of every password. */
    private static final String CREDENTIAL = "additionalParameters";

    private static final String USERS = "/town/users";

    private final Application application = Application.named("keycloak");

    @Test
    void installsRunsAndUpgrades() throws IOException {
        List<String> releases = Files.readAllLines(application.folder().resolve("releases"));
        try (Stack stack = application.start()) {
            for (int step = 0; step < releases.size(); step++) {
                try (Keycloak keycloak = new Keycloak(releases.get(step), stack.proxied())) {
                    use(keycloak, step);
                }
                Application.assertNoSecrets(stack.tap(), CREDENTIAL);
                stack.proxy().run("", "policy", "check").orThrow();
            }
            stack.proxy().run("", "verify").orThrow();
        }
    }

    /** Adds a user, and finds those that the earlier releases added too. */
    static void use(Keycloak keycloak, int step) {
        if (step == 0) {
            createRealm(keycloak);
        }
        addUser(keycloak, step);
        for (int user = 0; user <= step; user++) {
            logIn(keycloak, user);
            search(keycloak, user);
        }
        changeAndDelete(keycloak);
        assertThat(keycloak.log()).doesNotContain("ERROR [", "PSQLException");
    }

    private static void createRealm(Keycloak keycloak) {
        keycloak.call("POST", "", """
                {"realm": "town", "enabled": true, "bruteForceProtected": true, "passwordPolicy": "passwordHistory(2)",
                 "groups": [{"name": "staff"}],
                 "clients": [{"clientId": "kiosk", "secret": "Hush-kiosk", "serviceAccountsEnabled": true}]}""");
        String profile = keycloak.get(USERS + "/profile").toString();
        keycloak.call("PUT", USERS + "/profile", "{\"unmanagedAttributePolicy\": \"ENABLED\"," + profile.substring(1));
    }

    private static void addUser(Keycloak keycloak, int number) {
        keycloak.call("POST", USERS, """
                {"username": "hush%1$d", "email": "hush.mail%1$d@example.test", "emailVerified": true, "enabled": true,
                 "firstName": "Zoë Hush", "lastName": "Hushby%1$d", "groups": ["staff"],
                 "attributes": {"badge": ["Hush-%1$d"], "story": ["%2$s"]},
                 "credentials": [{"type": "password", "value": "password %1$d"}]}""".formatted(number, "Hush ".repeat(99)));
    }

    private static void logIn(Keycloak keycloak, int number) {
        for (String name : List.of("HUSH" + number, "hush.mail" + number + "@example.test")) {
            JsonNode tokens = keycloak.logIn("town", name, "password " + number);
            assertThat(tokens.has("access_token")).as(tokens.toString()).isTrue();
        }
        assertThat(keycloak.logIn("town", "hush.nobody", "password").has("error"))
                .isTrue();
        assertThat(keycloak.token("town", "grant_type=client_credentials&client_id=kiosk&client_secret=Hush-kiosk")
                        .has("access_token"))
                .isTrue();
    }

    private static void search(Keycloak keycloak, int number) {
        for (String query : List.of(
                "search=*USHBY%d",
                "search=hush.mail%d",
                "username=hush%d&exact=true",
                "email=hush.mail%d@example.test&exact=true",
                "firstName=hush&lastName=hushby%d",
                "q=badge:hush-%d")) {
            assertThat(names(keycloak.get(USERS + "?" + query.formatted(number))))
                    .as(query)
                    .containsExactly("hush" + number);
        }
        assertThat(keycloak.get(USERS + "/count?search=hushby" + number).asInt())
                .isEqualTo(1);
        assertThat(names(keycloak.get(USERS + "?search=hush&max=1&first=" + number)))
                .containsExactly("hush" + number);
        String staff = keycloak.get("/town/groups").get(0).get("id").asString();
        assertThat(names(keycloak.get("/town/groups/" + staff + "/members"))).contains("hush" + number);
    }

    private static void changeAndDelete(Keycloak keycloak) {
        addUser(keycloak, 9);
        String user = USERS + "/"
                + keycloak.get(USERS + "?username=hush9").get(0).get("id").asString();
        keycloak.call("PUT", user, """
                {"email": "hush.moved@example.test", "firstName": "Hush", "lastName": "Hushton",
                 "attributes": {"badge": ["Hush-new"]}}""");
        keycloak.call("PUT", user + "/reset-password", "{\"type\": \"password\", \"value\": \"newer\"}");
        assertThat(keycloak.logIn("town", "hush.moved@example.test", "newer").has("access_token"))
                .isTrue();
        assertThat(keycloak.logIn("town", "hush9", "password 9").has("error")).isTrue();
        keycloak.call("DELETE", user, "");
        assertThat(keycloak.get(USERS + "?search=hushton")).isEmpty();
    }

    private static List<String> names(JsonNode users) {
        return users.valueStream().map(user -> user.get("username").asString()).toList();
    }
}
