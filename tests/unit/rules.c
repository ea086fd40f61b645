#include "analysis/rules.h"
#include <criterion/criterion.h>

Test(rules, a_policy_reads_the_same_however_it_was_typed)
{
    static const char *const policies[] = {
        "deny read,list:~/a b/**",
        "\ufeff# title\r\n\r\ndeny read,list:~/a b/**\r\n",
        "# old Mac\rdeny read,list:~/a b/**\r",
        "\t DENY\tList , Read : ~/a b/**  # why\n",
        "deny\u00a0read,\u00a0list:~/a b/**\u00a0\n",
        "--deny 'read,list:~/a b/**'",
        "deny: read,list:\u201c~/a b/**\u201d",
    };
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        struct rules rules = {0};
        size_t line;
        struct bytes wrong;
        cr_assert_null(rules_add_policy(&rules, "p", bytes_of(policies[i]), &line, &wrong));
        cr_assert_eq(rules.count, 1);
        cr_expect_str_eq(rules.items[0].text, "deny read,list:~/a b/**");
        rules_free(&rules);
    }
}

Test(rules, a_slip_gets_its_line_and_cause)
{
    static const char *const cases[][2] = {
        {"dney ~/x", "starts with deny"},
        {"deny raed:~/x", "unknown kind"},
        {"deny read ~/x", "one colon"},
        {"deny read:list:~/x", "one colon"},
        {"deny read", "one colon"},
        {"deny read:", "empty"},
        {"deny", "empty"},
        {"deny ~/a ~/b", "one glob"},
        {"deny ~/a,~/b", "one glob"},
        {"deny ~/a, ~/b", "one glob"},
        {"deny ~/a;", "semicolon"},
        {"deny \"~/a", "quote"},
        {"deny $XDG_DATA_HOME/x", "$HOME"},
        {"deny ~\\.ssh", "'~'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rules rules = {0};
        struct buffer policy = {0};
        buffer_printf(&policy, "# first\r\nallow /x\n%s\n", cases[i][0]);
        size_t line;
        struct bytes wrong;
        const char *problem = rules_add_policy(&rules, "p", buffer_bytes(&policy), &line, &wrong);
        cr_expect(problem && strstr(problem, cases[i][1]), "%s: %s", cases[i][0], problem);
        cr_expect_eq(line, 3);
        rules_free(&rules);
        buffer_free(&policy);
    }
}

Test(rules, names_may_hold_what_rules_use)
{
    static const char *const globs[] = {"/a:b", "~/C#/**", "./read", "/a\\ ", "/{a,b}", "*.c:1"};
    for (size_t i = 0; i < COUNT_OF(globs); i++) {
        struct rules rules = {0};
        cr_assert_null(rules_add(&rules, RULE_DENY, bytes_of(globs[i])), "%s", globs[i]);
        cr_expect_str_eq(rules.items[0].pattern, globs[i]);
        cr_expect_eq(rules.items[0].kinds, KIND_ANY);
        rules_free(&rules);
    }
}
