//! Themes and keys.

use crate::support::*;
use crate::terminal::Terminal;

/// What the program printed on its way to the first whole screen.
fn printed(
    flags: &[&str],
    is_light: bool,
    adjust: impl FnOnce(&mut portable_pty::CommandBuilder),
) -> String {
    let mut terminal = Terminal::with(&project("samples/copy.ll"), (160, 40), flags, adjust);
    terminal.is_light = is_light;
    terminal.wait_for("split-copy");
    String::from_utf8_lossy(&terminal.bytes).into_owned()
}

#[test]
fn the_default_theme_follows_the_background() {
    let (dark, light) = ("48;2;20;23;31", "48;2;251;250;247");
    assert!(printed(&[], false, |_| {}).contains(dark));
    assert!(printed(&[], true, |_| {}).contains(light));
    assert!(printed(&["--theme=dark"], true, |_| {}).contains(dark));
}

#[test]
fn sixteen_colours_are_sixteen_and_no_colour_is_none() {
    let colours = regex::Regex::new(r"[34]8;(2|5;(\d+))").unwrap();
    let ansi = printed(&["--theme=ansi"], false, |_| {});
    assert!(
        colours.is_match(&ansi)
            && colours.captures_iter(&ansi).all(|found| found[2].parse::<u8>().unwrap() < 16)
    );
    assert!(!colours.is_match(&printed(&["--theme=colorblind"], false, |command| {
        command.env("NO_COLOR", "1")
    })));
}

#[test]
fn every_built_in_theme_covers_the_interface_and_the_syntax() {
    let keys = |file: &std::path::Path| {
        let text = std::fs::read_to_string(file).unwrap();
        Vec::from_iter(text.lines().filter_map(|line| Some(line.split_once(" = ")?.0.to_owned())))
    };
    for theme in files_in("themes") {
        assert_eq!(keys(&theme), keys(&project("themes/dark.toml")));
        printed(&["--theme", theme.file_stem().unwrap().to_str().unwrap()], false, |_| {});
    }
}

#[test]
fn the_users_theme_and_keys_load_from_the_config_folder() {
    let scratch = Scratch::new();
    scratch.file(
        "ptxwatch/themes/mine.toml",
        std::fs::read_to_string(project("themes/dark.toml")).unwrap().replace("#14171f", "#010203"),
    );
    scratch.file(
        "ptxwatch/config.toml",
        "\u{feff}theme = \"mine\"\r\n[keys]\r\n\
        space = \"pipeline\"\r\nv = \"none\"\r\nctrl-x = \"quit\"\r\n",
    );
    let mut terminal = Terminal::with(&project("samples/copy.ll"), (200, 40), &[], |command| {
        command.env("XDG_CONFIG_HOME", scratch.path(""))
    });
    terminal.wait_for("(stock 256");
    terminal.press("v ?");
    let screen = terminal.wait_for("space pipeline, or Triton's IR");
    assert!(
        screen.lines().next().unwrap().contains("· stock") && screen.contains("^x quit"),
        "{screen}"
    );
    assert!(String::from_utf8_lossy(&terminal.bytes).contains("48;2;1;2;3"));
    terminal.press("\x18");
    terminal.expect_clean_exit();
}

#[test]
fn a_config_and_a_theme_of_the_first_release_still_load() {
    let mut terminal = Terminal::with(&project("samples/copy.ll"), (200, 40), &[], |command| {
        command.env("XDG_CONFIG_HOME", project("tests/released/0.1.0"))
    });
    terminal.wait_for("(stock 256");
    terminal.press(" ");
    terminal.wait_for("(vectorized 128");
    assert!(String::from_utf8_lossy(&terminal.bytes).contains("48;2;1;2;3"));
    terminal.press("\x18");
    terminal.expect_clean_exit();
}

#[test]
fn a_mistake_there_names_its_file_and_line() {
    let scratch = Scratch::new();
    scratch.file("ptxwatch/themes/bad.toml", "[interface]\n\ntext = \"mauvish\"\n");
    for (config, complaint) in [
        ("[keys]\nj = \"down\"\nx = \"explode\"", "config.toml:3: error: `explode` is no command"),
        ("[keys]\n\nhyper-x = \"quit\"", "config.toml:3: error: `hyper-x` is no key"),
        ("\ncolour = 1", "config.toml:2: error: unknown field `colour`"),
        ("\ntheme = \"missing\"", "config.toml:2: error: there is no such theme"),
        ("theme = \"bad\"", "themes/bad.toml:3: error: `mauvish` is no colour"),
    ] {
        scratch.file("ptxwatch/config.toml", config);
        let said = refusal(
            ptxwatch("", &project("samples/copy.ll"), &[]).env("XDG_CONFIG_HOME", scratch.path("")),
        );
        assert!(said.contains(complaint), "{said}");
    }
}
