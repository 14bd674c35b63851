#include "support.h"

#include "themes/theme.h"

static const char *const names[] = {"dark", "light", "colour-blind", "high-contrast", "monochrome"};

TEST(ramps_are_ordered_by_lightness)
{
    for (int i = 0; i < COUNT_OF(names); i++) {
        Theme theme;
        assert_works(theme_load(&theme, names[i]));
        int rising = 0;
        for (Role role = ROLE_HEAT + 1; role < ROLE_CHANGE; role++)
            rising += colour_luminance(theme_style(&theme, role).paper) >
                      colour_luminance(theme_style(&theme, role - 1).paper);
        CHECK(rising == 0 || rising == HEAT_STEPS - 1, "%s rises in %d steps", names[i], rising);
    }
}

static Colour shown(Colour colour, ColourDepth depth)
{
    return depth == DEPTH_DIRECT ? colour : colour_of_index(colour);
}

/* 4.5 is WCAG's least contrast for text. */
TEST(figures_are_readable_on_every_step)
{
    for (int i = 0; i < COUNT_OF(names); i++) {
        Theme theme;
        assert_works(theme_load(&theme, names[i]));
        for (ColourDepth depth = DEPTH_8; depth <= DEPTH_DIRECT; depth++) {
            for (Role role = ROLE_HEAT; role < ROLE_COUNT; role++) {
                Style style = theme_terminal_style(&theme, role, depth);
                if (style.paper == DEFAULT_COLOUR)
                    continue;
                double contrast =
                    colour_contrast(shown(style.ink, depth), shown(style.paper, depth));
                CHECK(contrast >= 4.5, "%s, depth %d, role %d: %.2f", names[i], depth, role,
                      contrast);
            }
        }
    }
}

TEST(a_version_1_theme_reads_whole)
{
    Theme theme;
    char *text = fixture("version1.theme");
    assert_works(theme_parse(&theme, "version1", text));
    assert_true(theme.paints && theme.background == 0x101010 && theme.foreground == 0xe0e0e0);
    assert_int_equal(theme_style(&theme, ROLE_BAR).paper, 0x303040);
    assert_int_equal(theme_style(&theme, ROLE_WARNING).ink, 0xe0a020);
    assert_int_equal(theme_style(&theme, ROLE_HEAT).paper, 0x200040);
    assert_int_equal(theme_style(&theme, ROLE_SCALE - 1).paper, 0x2080d0);
    assert_int_equal(theme_style(&theme, ROLE_COUNT - 1).paper,
                     theme_style(&theme, ROLE_CHANGE - 1).paper);
    assert_int_equal(theme_terminal_style(&theme, ROLE_HEAT, DEPTH_8).paper, 4);
    free(text);
}

TEST(a_bad_line_is_reported_with_its_number)
{
    Theme theme;
    assert_holds(theme_parse(&theme, "mine", "[roles]\n\naccent = #12345\n"), "line 3");
    assert_holds(theme_parse(&theme, "mine", "[roles]\nshiny = red\n"), "shiny");
    assert_holds(theme_parse(&theme, "mine", "version = 2\n"), "version");
}
