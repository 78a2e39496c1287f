package dates

import (
	"strings"
	"testing"
	"time"
)

func TestCellsNameTheirMoments(t *testing.T) {
	for want, cells := range map[string][]string{
		"2027-01-27T00:00:00Z": {
			"2027-01-27", "2027/1/27", "2027.01.27", "27 Jan 2027", "27-JAN-27", "27Jan2027", "January 27th, 2027", "Wednesday, 27 January 2027",
			"27.01.2027", "1/27/27", "2027年1月27日", "2027-01-26 24:00:00",
		},
		"2027-01-27T00:05:00Z": {"2027-01-27 12:05 am", "2027-01-27 12:05:00\u202fAM", "27/01/2027 0:05", "2027-01-27_00-05-00", "20270127T000500"},
		"2027-01-27T13:00:00Z": {
			"2027-01-27 1 PM", "Jan 27, 2027 at 1:00 p.m.", "2027-01-27 15:00:00 +0200", "2027-01-27 15:00 UTC+2", "2027-01-27T07:30:00-05:30",
			"Wed, 27 Jan 2027 13:00:00 GMT", "Wed Jan 27 13:00:00 2027", "27/Jan/2027:14:00:00 +0100", "2027-01-27 14:00:00 +0100 CET",
		},
		"2027-01-27T10:00:00.25Z":      {"2027/01/27 10:00:00.25", "2027-01-27 10:00:00,250"},
		"2027-01-27T10:00:00.0000004Z": {"2027-01-27T10:00:00.000000400Z", "2027-01-27 10:00:00.0000004"},
		"2027-03-01T00:00:00Z":         {"2027-03", "03/2027", "March 2027"},
		"0000-01-02T01:00:00Z":         {"25:00:00"},
	} {
		for _, cell := range cells {
			moments, _, err := Read([]string{cell}, "")
			if err != nil || moments[0].Format(time.RFC3339Nano) != want {
				t.Errorf("%q gave %v, %v", cell, moments, err)
			}
			if !Resembles(cell) && cell != "2027-03" && cell != "20270127T000500" && cell != "2027年1月27日" { // These sort rightly as text.
				t.Errorf("%q would be sorted as text", cell)
			}
		}
	}
}

func TestTheWholeColumnSettlesDayAndMonth(t *testing.T) {
	for _, c := range []struct{ cells, given, want string }{
		{"1/2/2027|2/1/2027|13/1/2027", "", DayFirst},
		{"1/2/2027|2/1/2027|1/13/2027", "", MonthFirst},
		{"1/2/2027|2/1/2027", "", "could be read two ways"},
		{"1/2/2027|2/1/2027", DayFirst, DayFirst},
		{"27-01-05|26-12-30", "", "could be read two ways"},
		{"13/1/2027|1/13/2027", "", "no one layout"},
		{"1/13/2027", DayFirst, "no one layout"},
		{"3 Mär 2027", "", "no one layout"},
		{"Monday|Tuesday", "", "no one layout"},
		{"13/1/68|13/1/69", "", "century"},
		{"2027-10-31 02:50 CEST|2027-10-31 02:05 CET", "", "in CEST"},
		{"2027-01-01 10:00Z|2027-01-01 10:30", "", "with no zone"},
		{"59:59|1:00:00", "", "of two parts"},
		{"13:00 PM", "", "no time of day"},
	} {
		_, got, err := Read(strings.Split(c.cells, "|"), c.given)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || (err == nil) != strings.HasSuffix(c.want, "_first") {
			t.Errorf("%s gave %q, not %q", c.cells, got, c.want)
		}
	}
}

func TestAQuarterMayFollowItsYear(t *testing.T) {
	moments, _, err := Read([]string{"2026Q4", "2027Q1"}, "")
	if !Resembles("2026Q4") || err != nil || !moments[0].Before(moments[1]) {
		t.Error(moments, err)
	}
}
