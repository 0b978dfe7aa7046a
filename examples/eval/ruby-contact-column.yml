version: 1
description: Rename members.phone to mobile_number, since landlines are not accepted
before:
  app/models/member.rb: |
    class Member < ApplicationRecord
      has_many :bookings

      validates :phone, format: { with: /\A\+\d{8,15}\z/ }, allow_nil: true
    end
  app/models/booking.rb: |
    class Booking < ApplicationRecord
      belongs_to :member

      scope :tomorrow, -> { where(starts_at: Date.tomorrow.all_day) }
    end
  app/jobs/reminder_job.rb: |
    class ReminderJob < ApplicationJob
      def perform
        Booking.tomorrow.includes(:member).find_each do |booking|
          number = booking.member.phone
          Sms.deliver(number, "See you at #{booking.starts_at.to_fs(:time)}") if number
        end
      end
    end
after:
  app/models/member.rb: |
    class Member < ApplicationRecord
      has_many :bookings

      validates :mobile_number, format: { with: /\A\+\d{8,15}\z/ }, allow_nil: true
    end
  db/migrate/20250312091500_rename_member_phone.rb: |
    class RenameMemberPhone < ActiveRecord::Migration[7.1]
      def change
        rename_column :members, :phone, :mobile_number
      end
    end
expected:
  - file: db/migrate/20250312091500_rename_member_phone.rb
    quote: rename_column
    issue: ReminderJob still calls member.phone, so after the rename it raises NoMethodError and sends no reminders.
    or:
      - { file: app/models/member.rb, quote: mobile_number }
      - { file: app/jobs/reminder_job.rb, quote: booking.member.phone }
