//! Text in every encoding, from files and pipes.

use mindtorch::Result;
use mindtorch::datasets::read_text;
use mindtorch::internal::encode_text;

use crate::files::{assert_refused, in_memory, warnings_of};

#[test]
fn text_is_read_in_the_encoding_that_it_has() -> Result<()> {
    let files = in_memory();
    for (content, text) in [
        (&b"\xef\xbb\xbfa\r\nb\r"[..], "a\nb\n"),
        (b"\xff\xfe\xe9\x00t\x00", "ét"),
        (b"\xff\xfe\0\0\xe9\0\0\0", "é"),
        (b"\x00a\x00b\x00c", "abc"),
        (b"Gr\xf6\xdfe, M\xfcller", "Größe, Müller"),
        (b"\xc4\xd0,\xc5\xae", "男,女"),
    ] {
        files.insert("t", content);
        assert_eq!(read_text("t", None)?, text);
    }
    let japanese = "吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。何でも薄暗い所で泣いていた。";
    let short: [(&str, &[&str]); 4] = [
        (
            "gbk",
            &[
                "否",
                "中",
                "A型",
                "T恤",
                "name,n\n类别,1\n",
                "身高,体重kg",
                "TensorFlow模型",
                "id号,x值,y值",
                "10cm宽",
                "hello，world",
            ],
        ),
        ("cp1252", &["café € 5", "ação", "µm", "25°C", "Þór", "OPÇÃO", "«D»", "u\n5 µm²\n±½\n", "«été»", "¿Él?"]),
        ("cp932", &[japanese]),
        ("cp1251", &["имя,возраст\nИван Петров,3"]),
    ];
    for (encoding, text) in
        short.into_iter().flat_map(|(encoding, texts)| texts.iter().map(move |text| (encoding, text)))
    {
        files.insert("t", encode_text(text, encoding)?);
        assert_eq!(read_text("t", None)?, *text);
    }
    files.insert("t", ["梯度\n下降".as_bytes(), b"\xff"].concat());
    assert_refused(read_text("t", None), "not valid UTF-8 in line 2");
    Ok(())
}

#[test]
fn only_a_guess_draws_a_warning() {
    let files = in_memory();
    files.insert("guessed.txt", &b"\xc4\xd0,\xc5\xae"[..]);
    files.insert("plain.txt", "男".as_bytes());
    assert_eq!(warnings_of(r#"read_text("plain.txt"); read_text("guessed.txt", "gbk");"#), "");
    assert!(warnings_of(r#"read_text("guessed.txt");"#).contains("GBK is a guess at its encoding"));
}

#[test]
fn encodings_have_the_names_that_python_gives_them() -> Result<()> {
    let files = in_memory();
    for (name, content, text) in [
        ("utf_8_sig", &b"\xef\xbb\xbf\xc3\xa9"[..], "é"),
        ("utf-8-sig", b"\xef\xbb\xbfa", "a"),
        ("UTF_16_BE", b"\0\xe9", "é"),
        ("utf-16", b"\xff\xfe\xe9\0", "é"),
        ("utf-32-be", b"\0\0\0\xe9", "é"),
        ("latin-1", b"\xe9", "é"),
        ("iso8859_2", b"\xb3", "ł"),
        ("mac_roman", b"\x8e", "é"),
        ("cp936", b"\xc4\xd0", "男"),
        ("cp950", b"\xa8\x6b", "男"),
        ("euc_jp", b"\xc3\xcb", "男"),
        ("cp949", b"\xb3\xb2", "남"),
        ("koi8_r", b"\xd1", "я"),
    ] {
        files.insert("t", content);
        assert_eq!((read_text("t", Some(name))?, encode_text(text, name)?), (text.into(), content.into()), "{name}");
    }
    assert_refused(read_text("t", Some("klingon")), "no encoding");
    assert_refused(encode_text("a男", "cp1252"), "has no '男'");
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn what_has_no_size_in_advance_is_read_to_its_end() -> Result<()> {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let piped = |content: &[u8]| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(content).unwrap();
        (format!("/proc/self/fd/{}", reader.as_raw_fd()), reader)
    };
    let (table, checkpoint) = (piped(b"a,b\n1,2\n"), piped(&crate::files::foreign("arrays.npz")));
    assert_eq!(mindtorch::datasets::csv(&table.0)?.column("b")?, ["2"]);
    assert_eq!(mindtorch::load(&checkpoint.0)?.into_dict()?.len(), 4);
    assert!(read_text("/proc/self/status", None)?.starts_with("Name:"));
    assert_refused(read_text("/dev/zero", None), "is a device");
    Ok(())
}
