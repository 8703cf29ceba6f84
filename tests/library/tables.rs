//! CSV files as people save them.

use mindtorch::datasets::{CsvOptions, Quoting, Table, csv_with};
use mindtorch::{DType, Result};

use crate::files::{assert_refused, in_memory, warnings_of};

fn table_with(content: impl AsRef<[u8]>, options: &CsvOptions) -> Result<Table> {
    in_memory().insert("t.csv", content.as_ref());
    csv_with("t.csv", options)
}

fn table(content: impl AsRef<[u8]>) -> Result<Table> {
    table_with(content, &CsvOptions::default())
}

fn numbers(content: &str) -> Result<Vec<f64>> {
    table(content)?.tensor(&["a"], DType::Float64)?.to_vec()
}

#[test]
fn every_way_of_saving_gives_the_clean_files_result() -> Result<()> {
    let clean = "size,mass,kind\n1.5,1200,érable\n-0.25,7,birch\n";
    let utf16 =
        |text: &str| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let texts = [
        clean,
        "size;mass;kind\r\n1,5;1.200;érable\r\n-0,25;7;birch",
        "\u{feff}SIZE|Mass|Kind\r1.5|1 200|érable\r\u{2212}0.25|7|birch\r",
        "sep=;\nsize;mass;kind;\n1.5;1200;érable;\n-.25;７;birch;\n",
        " \"size\" , \"mass\", \"kind\"\n \"1,5\", 1200 ,  \"e\u{301}rable\"\n\n,,\n\"-0,25\",7,birch\n",
        "Trees of 2024,,\nMeasured, twice,\n,,\nsize,mass,kind\n1.5,\"1,200\",érable\n-2.5E-01,7,birch\n",
    ];
    let others = [utf16(&clean.replace(',', "\t")), b"size,mass,kind\n1.5,1200,\xe9rable\n-0.25,7,birch".to_vec()];
    for content in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain(others) {
        let (table, text) = (table(&content)?, String::from_utf8_lossy(&content));
        assert_eq!(
            table.tensor(&["size", "mass"], DType::Float32)?.to_vec::<f32>()?,
            [1.5, 1200.0, -0.25, 7.0],
            "{text}"
        );
        let (ids, names) = table.labels("kind")?;
        assert_eq!((ids.to_vec::<i64>()?, names), (vec![1, 0], vec!["birch".to_owned(), "érable".into()]), "{text}");
    }
    Ok(())
}

#[test]
fn what_is_ambiguous_or_broken_is_refused_with_its_place() {
    for (content, cause) in [
        ("a;b\n1.234;x\n", r#"row 2, column "a": "1.234" may have a decimal mark or a thousands mark"#),
        ("a;b\n1.5;x\n\n2,5;y\n", r#"row 4, column "a": "2,5" has a decimal comma, but row 2 has a point"#),
        ("a,b\n1,x\n12%,y\n", r#"row 3, column "a": "12%" is not a number"#),
        ("a,b\n1,x\n2,y,z\n3,x\n", "row 3 has 3 cell(s)"),
        ("a,b\n1,x\n2,y\nSource: ours\n", "row 4 has 1 cell(s)"),
        ("a,b\n1,\"x\n2,y\n", "quote in row 2"),
        ("a,b\n1,x\na,b\n2,y\n", "repeats its header in row 3"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "header=False"),
        ("A,b,A\n1,2,3\n", "columns 1 and 3"),
        ("x,y\n1,2\n", r#"its columns are ["x", "y"]"#),
    ] {
        let message = numbers(content).unwrap_err().to_string();
        assert!(message.contains(cause), "{content:?}: {message}");
    }
}

#[test]
fn options_settle_it() -> Result<()> {
    let first = |content, options: CsvOptions| {
        let table = table_with(content, &options)?;
        table.tensor(&table.columns()[..1], DType::Float64)?.to_vec::<f64>()
    };
    assert_eq!(first("a;b\n1.234;x\n", CsvOptions::default().decimal(','))?, [1234.0]);
    assert_eq!(first("a\n1,5\n2,5\n", CsvOptions::default().separator(';'))?, [1.5, 2.5]);
    assert_eq!(first("5.5,x\n4.5,y\n", CsvOptions::default().header(false))?, [5.5, 4.5]);
    Ok(())
}

#[test]
fn gaps_are_nan_and_integers_are_exact() -> Result<()> {
    assert!(numbers("a,b\n,x\nN/A,y\n")?.iter().all(|number| number.is_nan()));
    let table = table("a,b,c\n9007199254740993,,10\n2,1,9\n")?;
    assert_eq!(table.tensor(&["a"], DType::Int64)?.to_vec::<i64>()?, [9_007_199_254_740_993, 2]);
    assert!(table.tensor(&["a"], DType::Int32).is_err() && table.tensor(&["b"], DType::Int64).is_err());
    assert!(table.labels("b").is_err());
    assert_eq!(table.labels("c")?.1, ["9", "10"]);
    Ok(())
}

fn all_numbers(content: &str, options: CsvOptions) -> Result<Vec<f64>> {
    let table = table_with(content, &options)?;
    table.tensor(table.columns(), DType::Float64)?.to_vec()
}

#[test]
fn two_numbers_never_become_one() -> Result<()> {
    let (plain, pairs) = (CsvOptions::default, [10.0, 234.0, 20.0, 567.0]);
    assert_refused(all_numbers("x y\n10 234\n20 567\n", plain()), "separator=\" \"");
    assert_refused(all_numbers("10 234\n20 567\n", plain().header(false)), "separator=\" \"");
    assert_refused(all_numbers("x\n10，234\n20，567\n", plain()), "separator=\"，\"");
    assert_refused(all_numbers("x，y,z\n1，23,5\n2，34,6\n", plain()), "may be two numbers");
    assert_refused(all_numbers("x,y\n1,2\n3，4\n5,6\n", plain()), "full-width");
    assert_eq!(all_numbers("x y\n10 234\n20 567\n", plain().separator(' '))?, pairs);
    assert_eq!(all_numbers("x y\n10 234\n20 567\n", plain().separator(';'))?, [10_234.0, 20_567.0]);
    assert_eq!(all_numbers("   x    y\n10.0  234\n  20  567.0 \n", plain())?, pairs);
    assert_eq!(all_numbers("x，y\n10，234\n20，567\n", plain())?, pairs);
    assert_eq!(all_numbers("10；234\n20；567\n", plain().header(false))?, pairs);
    assert_eq!(all_numbers("sales\n10 234\n20 567\n", plain())?, [10_234.0, 20_567.0]);
    assert_eq!(table_with("a b c\n1  3\n", &plain().separator(' '))?.column("c")?, ["3"]);
    assert_eq!(table("问，答\n你好，世界\n")?.columns().len(), 1);
    assert_eq!(table("room name\nRoom 12\nRoom 13\n")?.columns().len(), 1);
    Ok(())
}

#[test]
fn one_column_of_decimal_commas_is_one_column() -> Result<()> {
    assert_eq!(numbers("a\n1,5\n2,25\n")?, [1.5, 2.25]);
    assert_eq!(numbers("a\n3\n-1.200,5\n4\n")?, [3.0, -1200.5, 4.0]);
    assert_eq!(all_numbers("1,5\n2,5\n", CsvOptions::default().header(false).decimal(','))?, [1.5, 2.5]);
    assert_refused(numbers("a\n1,200\n3,400\n"), "decimal=");
    assert_refused(numbers("a\n1,200,300\n2,400,500\n"), "separator");
    Ok(())
}

#[test]
fn literal_quotes_lose_no_rows() -> Result<()> {
    let quoting = |quoting| CsvOptions::default().quoting(quoting);
    let content = "text\tlabel\n\" odd start\t1\nmore\t0\nend \"\t1\nlast\t0\n";
    assert_refused(table(content), "quoting=\"none\"");
    assert_eq!(
        table_with(content, &quoting(Quoting::None))?.column("text")?,
        ["\" odd start", "more", "end \"", "last"]
    );
    assert_eq!(table_with(content, &quoting(Quoting::Minimal))?.len(), 2);
    for cells in [["\"Yes\" she said", "no"], ["\"open", "shut"], ["\"open", "say \"hi\""]] {
        assert_eq!(table(format!("text\tlabel\n{}\t1\n{}\t0\n", cells[0], cells[1]))?.column("text")?, cells);
    }
    assert_eq!(table("text\tlabel\n\"two\nlines \"\"a\"\"\"\t1\nb\t0\n")?.column("text")?, ["two\nlines \"a\"", "b"]);
    assert_refused(table("text,label\n\"open,1\nsay \"hi\",0\n"), "quoting=\"none\"");
    in_memory().insert("t.csv", content.replace('\t', ",").as_bytes());
    assert!(warnings_of(r#"datasets.csv("t.csv");"#).contains("one cell of several lines"));
    assert_eq!(warnings_of(r#"datasets.csv("t.csv", quoting=3); datasets.csv("t.csv", quoting="minimal");"#), "");
    Ok(())
}

#[test]
fn a_first_row_of_data_is_not_taken_for_the_header() -> Result<()> {
    for content in [
        "1,2,cat\n3,4,dog\n5,6,bird\n",
        "1,2,3,cat\n4,5,6,dog\n7,8,9,bird\n",
        "a fine film,1\ndull,0\n",
        "Ann,1990\nBob,1985\n",
        "NA,2,cat\n3,4,dog\n",
        "good,pos\nbad,neg\nfine,pos\n",
        "alice,,red\nbob,31,blue\ncarl,40,green\n",
        "alice,?,red\nbob,31,blue\ncarl,40,green\n",
        "img_1.png,cat\nimg_20.png,dog\nimg_3.png,bird\n",
    ] {
        assert_refused(table(content), "header=False");
        assert_eq!(table_with(content, &CsvOptions::default().header(false))?.len(), content.lines().count());
    }
    for content in [
        "land,2020,2021\nPeru,5,7\nChad,8,9\n",
        "0,1,2,label\n0.5,0.1,0.2,cat\n0.3,0.4,0.9,dog\n",
        "id,5\n1,2\n2,3\n",
        "text,label\ngood,pos\nbad,neg\n",
        "q1,q2\nyes,no\nno,no\n",
    ] {
        assert_eq!(table(content)?.len(), 2, "{content}");
    }
    Ok(())
}
